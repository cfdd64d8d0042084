import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { toast } from "sonner";
import { describeFailure } from "@/components/client/errors";
import { trpc } from "@/components/client/trpc";
import { counted } from "@/server/core/format";
import type { SettingField } from "@/server/reports/settings";
import { changedBy, readSettingsFile } from "./file";
import { type Drafts, faultsByKey, patchOf, textOf } from "./text";

export interface Editing {
  drafts: Drafts;
  /** The keys whose drafts differ from what is stored. */
  unsaved: string[];
  errors: Record<string, string>;
  /** A failure that is not about any one setting. */
  failure: { title: string; message: string } | null;
  saving: boolean;
  edit(key: string, text: string): void;
  restoreDefault(field: SettingField): void;
  /** Whether it will follow its default once the form is saved. */
  followsDefault(field: SettingField): boolean;
  /** Fills the form from a file, and says whether that changed anything. Nothing is saved yet. */
  load(name: string, bytes: Uint8Array): Promise<boolean>;
  /** Resolves to whether the changes were saved. */
  save(): Promise<boolean>;
  discard(): void;
}

interface Edits {
  drafts: Drafts;
  /** The keys that are to follow their defaults again. */
  unset: string[];
  /** Every value of an imported file, changed or not. The server works out which are only defaults. */
  imported: Drafts;
}

const NO_EDITS: Edits = { drafts: {}, unset: [], imported: {} };

/** Edits are kept outside the component, so that visiting another page does not lose them. Each pool has its own. */
const editsLeftBehind = new Map<string, Edits>();

/** Only what was edited or imported is sent, so a save never undoes someone else's change to another setting. */
export function useDrafts(
  pool: string,
  fields: SettingField[],
  stored: Record<string, unknown>,
  exported: Record<string, unknown>,
): Editing {
  const [edits, setEdits] = useState(editsLeftBehind.get(pool) ?? NO_EDITS);
  const [errors, setErrors] = useState<Editing["errors"]>({});
  const [failure, setFailure] = useState<Editing["failure"]>(null);
  const update = useMutation(trpc.settings.save.mutationOptions({ meta: { quiet: true } }));
  const { drafts, unset, imported } = edits;
  // Typing the current value of a default that can vary counts as an edit, because it fixes the value.
  const movable = fields.filter(({ varies, chosen }) => varies && !chosen).map(({ key }) => key);
  const patch = patchOf(fields, without(drafts, unset), without(stored, movable));
  const unsaved = [...Object.keys(patch.values), ...Object.keys(patch.errors), ...unset];
  useLeaveWarning(unsaved.length > 0);
  useEffect(() => {
    editsLeftBehind.set(pool, edits);
  }, [pool, edits]);

  function replace(next: Edits): void {
    setEdits(next);
    setErrors({});
    setFailure(null);
  }

  function edit(key: string, text: string | null, isUnset = false): void {
    setEdits((earlier) => ({
      drafts: text === null ? without(earlier.drafts, [key]) : { ...earlier.drafts, [key]: text },
      unset: [...earlier.unset.filter((other) => other !== key), ...(isUnset ? [key] : [])],
      imported: without(earlier.imported, [key]),
    }));
    setErrors(({ [key]: _, ...others }) => others);
  }

  async function load(name: string, bytes: Uint8Array): Promise<boolean> {
    try {
      const read = await readSettingsFile(bytes, fields);
      const changed = changedBy(fields, read, [stored, exported]);
      const same = Object.keys(read).filter((key) => !changed.includes(key));
      replace({
        drafts: without({ ...drafts, ...read }, same),
        unset: unset.filter((key) => !(key in read)),
        imported: changed.length > 0 ? read : {},
      });
      toast(
        changed.length > 0
          ? `${name} changes ${counted(changed.length, "setting")}. Check, then save.`
          : `${name} changes nothing. Masked values are left as they are.`,
      );
      return changed.length > 0;
    } catch (error) {
      setFailure({ title: `${name} was not imported.`, message: describeFailure(error) });
      return false;
    }
  }

  async function save(): Promise<boolean> {
    const values = { ...patchOf(fields, imported, {}).values, ...patch.values };
    const faults = { ...patch.errors };
    setFailure(null);
    // After a fault, the other values are checked without it, so that every fault shows at once.
    for (let known = -1; known < Object.keys(faults).length; ) {
      const faulty = Object.keys(faults);
      known = faulty.length;
      try {
        await update.mutateAsync({ pool, values: without(values, faulty), unset, dry_run: known > 0 });
      } catch (error) {
        const message = describeFailure(error);
        Object.assign(faults, faultsByKey(message, unsaved));
        if (Object.keys(faults).length === 0) {
          setErrors({});
          setFailure({ title: "Nothing was saved.", message });
          return false;
        }
      }
    }
    setErrors(faults);
    if (Object.keys(faults).length > 0) return false;
    toast.success(`Saved ${counted(unsaved.length, "setting")}.`);
    replace(NO_EDITS);
    return true;
  }

  return {
    drafts,
    unsaved,
    errors,
    failure,
    saving: update.isPending,
    edit,
    restoreDefault: (field) => edit(field.key, field.chosen ? textOf(field.default) : null, field.chosen),
    followsDefault: ({ key, chosen }) => unset.includes(key) || (!chosen && !unsaved.includes(key)),
    load,
    save,
    discard: () => replace(NO_EDITS),
  };
}

function without<T>(record: Record<string, T>, keys: string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

function useLeaveWarning(active: boolean): void {
  useEffect(() => {
    if (!active) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [active]);
}
