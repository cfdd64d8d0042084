import { useMutation } from "@tanstack/react-query";
import { type LucideIcon, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Input, Textarea } from "@/components/ui/form";

interface EditorProps {
  /** The label of the button and the title of the dialog. */
  title: string;
  description: string;
  label: string;
  value: string;
  /** The limit for a text value. If this is left out, the value is a whole number. */
  maxCharacters?: number;
  icon?: LucideIcon;
  save: (text: string) => Promise<unknown>;
}

/** A button that opens one piece of memory for editing. It keeps a draft, which live updates cannot erase. */
export function Editor({ icon = Pencil, maxCharacters, ...props }: EditorProps): ReactNode {
  const [draft, setDraft] = useState<string | null>(null);
  const save = useMutation({
    mutationFn: props.save,
    onSuccess: () => setDraft(null),
    meta: { quiet: true },
  });

  function open(): void {
    save.reset();
    setDraft(props.value);
  }

  return (
    <>
      <Button
        variant="ghost"
        size="icon"
        className="-my-1"
        icon={icon}
        aria-label={props.title}
        disabledReason={useReadOnlyReason()}
        onClick={open}
      />
      {draft !== null && (
        <ConfirmDialog
          title={props.title}
          description={props.description}
          confirmLabel="Save"
          busy={save.isPending}
          onConfirm={() => save.mutate(draft)}
          onClose={() => setDraft(null)}
        >
          <Field
            label={props.label}
            help={maxCharacters && `${draft.length} of ${maxCharacters} characters`}
            error={save.error && describeFailure(save.error)}
          >
            {(control) =>
              maxCharacters ? (
                <Textarea
                  {...control}
                  rows={maxCharacters > 500 ? 8 : 4}
                  value={draft}
                  onChange={(event) => setDraft(event.target.value)}
                />
              ) : (
                <Input
                  {...control}
                  type="number"
                  required
                  value={draft}
                  onChange={(event) => setDraft(event.target.value)}
                />
              )
            }
          </Field>
        </ConfirmDialog>
      )}
    </>
  );
}
