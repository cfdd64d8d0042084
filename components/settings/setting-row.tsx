import type { ReactNode } from "react";
import { usePool } from "@/components/pools/use-pool";
import { Badge } from "@/components/ui/badge";
import { Prose } from "@/components/ui/code";
import { type ControlProps, FieldError, Input, Select, Switch, Textarea } from "@/components/ui/form";
import { Time } from "@/components/ui/time";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { SettingChangeView, SettingField } from "@/server/reports/settings";
import { textOf } from "./text";

interface RowProps {
  field: SettingField;
  text: string;
  unsaved: boolean;
  error: string | undefined;
  lastChange: SettingChangeView | undefined;
  followsDefault: boolean;
  onChange: (text: string) => void;
  onDefault: () => void;
}

/** Longer defaults are not spelt out on the button that restores them. */
const SHORT_CHARACTERS = 24;

export function SettingRow(props: RowProps): ReactNode {
  const { field, text, unsaved, error, lastChange, followsDefault, onChange, onDefault } = props;
  const id = `setting-${field.key}`;
  const inherits = (usePool() ?? DEFAULT_POOL) !== DEFAULT_POOL;
  const usual = textOf(field.default);
  // `workload` gets no button to restore its default, since no workload is more normal than another.
  const offersDefault =
    (inherits || field.key !== "workload") && !followsDefault && (text !== usual || field.varies);
  const control = { id, "aria-describedby": `${id}-help ${id}-error`, "aria-invalid": error !== undefined };
  return (
    <div className="grid grid-cols-1 gap-x-8 gap-y-2 px-4 py-3.5 md:grid-cols-2">
      <div className="min-w-0">
        <div className="flex min-h-5.5 items-center gap-2">
          <label htmlFor={id} className="font-medium font-mono text-[13px]">
            {field.key}
          </label>
          {inherits && !followsDefault && <Badge>This pool’s own</Badge>}
          {unsaved && <Badge tone="info">Unsaved</Badge>}
        </div>
        <p id={`${id}-help`} className="mt-0.5 text-[13px] text-subtle">
          <Prose>{field.help}</Prose>
        </p>
      </div>
      <div className="min-w-0">
        <Control field={field} control={control} text={text} onChange={onChange} />
        <div id={`${id}-error`}>{error && <FieldError>{error}</FieldError>}</div>
        {field.warning && !unsaved && (
          <p role="status" className="mt-1.5 text-[13px] text-warn">
            <Prose>{field.warning}</Prose>
          </p>
        )}
        <p className="mt-1.5 flex flex-wrap justify-between gap-x-3 text-subtle text-xs empty:hidden">
          {lastChange && (
            <span>
              Changed by {lastChange.actor} <Time at={lastChange.at} />
            </span>
          )}
          {offersDefault && (
            <button type="button" className="link" onClick={onDefault}>
              {inherits ? "Inherit" : "Use the default"}
              {usual.length <= SHORT_CHARACTERS && ` (${usual || "not set"})`}
            </button>
          )}
        </p>
      </div>
    </div>
  );
}

function Control({
  field,
  control,
  text,
  onChange,
}: Pick<RowProps, "field" | "text" | "onChange"> & { control: ControlProps }): ReactNode {
  const props = {
    ...control,
    value: text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const typed = {
    ...props,
    placeholder: field.nullable ? "Not set" : undefined,
    spellCheck: false,
    autoCapitalize: "off",
  };
  switch (field.kind) {
    case "boolean":
      return <Switch {...control} checked={text === "true"} onCheckedChange={(on) => onChange(String(on))} />;
    case "choice":
      return (
        <Select {...props} className="sm:w-48">
          {field.nullable && <option value="">Not set</option>}
          {field.choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </Select>
      );
    case "number":
      return <Input {...typed} inputMode="decimal" className="sm:w-48" />;
    default:
      return (
        <Textarea
          {...typed}
          rows={1}
          className="field-sizing-content max-h-72 min-h-9 font-mono sm:text-[13px]"
        />
      );
  }
}
