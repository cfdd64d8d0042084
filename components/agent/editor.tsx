import { useMutation } from "@tanstack/react-query";
import { type LucideIcon, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Input, Textarea } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";

interface EditorProps {
  /** The label of the button and the title of the dialog. */
  title: string;
  description: string;
  label: string;
  value: string;
  /** The limit for a text value. If this is left out, the value is a whole number. */
  maxCharacters?: number;
  icon?: LucideIcon;
  /** `previous` is the text that the editor has seen, so that the server can refuse to overwrite a newer one. */
  save: (text: string, previous: string) => Promise<unknown>;
}

/**
 * A button that opens one piece of memory for editing. The draft lasts until it is saved or discarded, so
 * neither a live update nor closing the dialog can erase it.
 */
export function Editor({ icon = Pencil, maxCharacters, ...props }: EditorProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [edit, setEdit] = useState<{ from: string; text: string } | null>(null);
  const draft = edit?.text ?? props.value;
  const overtaken = maxCharacters !== undefined && edit !== null && edit.from !== props.value;
  const save = useMutation({
    // Once the newer text is on show, saving is a choice to replace it.
    mutationFn: () => props.save(draft, props.value),
    onSuccess: discard,
    meta: { quiet: true },
  });

  function open(): void {
    save.reset();
    setOpen(true);
  }

  function setDraft(text: string): void {
    setEdit({ from: edit?.from ?? props.value, text });
  }

  function discard(): void {
    setOpen(false);
    setEdit(null);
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
      {isOpen && (
        <ConfirmDialog
          title={props.title}
          description={props.description}
          confirmLabel={overtaken ? "Replace it" : "Save"}
          danger={overtaken}
          cancellable={false}
          alternative={<Button onClick={discard}>Cancel</Button>}
          busy={save.isPending}
          onConfirm={() => (edit ? save.mutate() : discard())}
          onClose={() => setOpen(false)}
        >
          {overtaken && (
            <Notice tone="warn" title="This was changed while you were editing. It now says:">
              <p className="wrap-anywhere whitespace-pre-wrap">{props.value}</p>
            </Notice>
          )}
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
