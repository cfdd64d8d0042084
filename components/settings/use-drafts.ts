import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { toast } from "sonner";
import { describeFailure } from "@/components/client/errors";
import { trpc } from "@/components/client/trpc";
import { counted } from "@/server/core/format";
import type { SettingField } from "@/server/reports/settings";
import { readSettingsFile } from "./file";
import { type Drafts, faultsByKey, patchOf } from "./text";

export interface Editing {
  drafts: Drafts;
  /** The keys whose drafts differ from what is stored. */
  unsaved: string[];
  errors: Record<string, string>;
  /** A failure that belongs to no one setting. */
  failure: { title: string; message: string } | null;
  saving: boolean;
  edit(key: string, text: string): void;
  /** Fills the form from a file, and says whether that changed anything. Nothing is saved yet. */
  load(name: string, bytes: Uint8Array): boolean;
  /** Resolves to whether the changes were saved. */
  save(): Promise<boolean>;
  discard(): void;
}

/** A look at another page does not lose what was typed. */
let draftsLeftBehind: Drafts = {};

/** Only what was edited is sent, so a save never undoes someone else's change to another setting. */
export function useDrafts(fields: SettingField[], stored: Record<string, unknown>): Editing {
  const [drafts, setDrafts] = useState(draftsLeftBehind);
  const [errors, setErrors] = useState<Editing["errors"]>({});
  const [failure, setFailure] = useState<Editing["failure"]>(null);
  const update = useMutation(trpc.settings.update.mutationOptions({ meta: { quiet: true } }));
  const patch = patchOf(fields, drafts, stored);
  const unsaved = [...Object.keys(patch.values), ...Object.keys(patch.errors)];
  useLeaveWarning(unsaved.length > 0);
  useEffect(() => {
    draftsLeftBehind = drafts;
  }, [drafts]);

  function replace(next: Drafts): void {
    setDrafts(next);
    setErrors({});
    setFailure(null);
  }

  function edit(key: string, text: string): void {
    setDrafts((earlier) => ({ ...earlier, [key]: text }));
    setErrors(({ [key]: _, ...others }) => others);
  }

  function load(name: string, bytes: Uint8Array): boolean {
    try {
      const read = readSettingsFile(bytes, fields);
      const changed = Object.keys(patchOf(fields, read, stored).values);
      const kept = Object.entries(drafts).filter(([key]) => !(key in read));
      replace(
        Object.fromEntries([...kept, ...Object.entries(read).filter(([key]) => changed.includes(key))]),
      );
      toast(
        changed.length > 0
          ? `${name} changes ${counted(changed.length, "setting")}. Check, then save.`
          : `${name} changes nothing.`,
      );
      return changed.length > 0;
    } catch (error) {
      setFailure({ title: `${name} was not imported.`, message: describeFailure(error) });
      return false;
    }
  }

  async function save(): Promise<boolean> {
    setErrors(patch.errors);
    if (Object.keys(patch.errors).length > 0) return false;
    try {
      await update.mutateAsync(patch.values);
      toast.success(`Saved ${counted(unsaved.length, "setting")}.`);
      replace({});
      return true;
    } catch (error) {
      const faults = faultsByKey(describeFailure(error), unsaved);
      setErrors(faults);
      setFailure(
        Object.keys(faults).length > 0
          ? null
          : { title: "Nothing was saved.", message: describeFailure(error) },
      );
      return false;
    }
  }

  return {
    drafts,
    unsaved,
    errors,
    failure,
    saving: update.isPending,
    edit,
    load,
    save,
    discard: () => replace({}),
  };
}

function useLeaveWarning(active: boolean): void {
  useEffect(() => {
    if (!active) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [active]);
}
