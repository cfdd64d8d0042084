"use client";

import { Dialog } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "./button";
import { OVERLAY, useReturnFocus } from "./overlay";

interface ConfirmDialogProps {
  /** Names the thing that is acted on. */
  title: string;
  description: ReactNode;
  confirmLabel: string;
  danger?: boolean;
  busy?: boolean;
  /** Set to false to hide the Cancel button. */
  cancellable?: boolean;
  disabledReason?: string | null | false;
  /** A second way forward, between Cancel and the confirming button. */
  alternative?: ReactNode;
  onConfirm: () => void;
  onClose: () => void;
  /** The form's fields. Pressing Enter in one of them confirms. */
  children?: ReactNode;
}

/** A question, or a short form. It is open for as long as it is rendered. */
export function ConfirmDialog(props: ConfirmDialogProps): ReactNode {
  const returnFocus = useReturnFocus();
  return (
    <Dialog.Root open onOpenChange={props.onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className={OVERLAY} />
        <Dialog.Content
          onCloseAutoFocus={returnFocus}
          // A stray click must not throw away what has been typed.
          onInteractOutside={(event) => props.children && event.preventDefault()}
          className="fixed inset-x-4 top-[12dvh] z-40 mx-auto max-h-[80dvh] max-w-md overflow-y-auto rounded-xl border bg-surface p-5 shadow-2xl outline-none"
        >
          <form
            className="flex flex-col gap-4"
            onSubmit={(event) => {
              event.preventDefault();
              // React bubbles events through portals, so this submit would otherwise reach a form around the
              // dialog.
              event.stopPropagation();
              props.onConfirm();
            }}
          >
            <div>
              <Dialog.Title className="font-semibold text-base">{props.title}</Dialog.Title>
              <Dialog.Description className="mt-1.5 text-subtle">{props.description}</Dialog.Description>
            </div>
            {props.children}
            <div className="flex flex-wrap justify-end gap-2">
              {props.cancellable !== false && <Button onClick={props.onClose}>Cancel</Button>}
              {props.alternative}
              <Button
                type="submit"
                variant={props.danger ? "danger" : "primary"}
                busy={props.busy}
                disabledReason={props.disabledReason}
              >
                {props.confirmLabel}
              </Button>
            </div>
          </form>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
