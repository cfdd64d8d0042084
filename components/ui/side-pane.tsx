"use client";

import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "./button";
import { OVERLAY, useReturnFocus } from "./overlay";

interface SidePaneProps {
  title: ReactNode;
  description?: ReactNode;
  /** Buttons, which stay in view below the content. */
  footer?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** The details of the selected row. It is open for as long as it is rendered. */
export function SidePane({ title, description, footer, onClose, children }: SidePaneProps): ReactNode {
  const returnFocus = useReturnFocus();
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className={OVERLAY} />
        <Dialog.Content
          aria-describedby={undefined}
          onCloseAutoFocus={returnFocus}
          className="fixed inset-y-0 right-0 z-40 flex w-full max-w-lg starting:translate-x-8 flex-col border-l bg-surface shadow-2xl outline-none motion-safe:transition-transform"
        >
          <div className="flex items-start justify-between gap-3 border-b px-5 py-4">
            <div className="min-w-0">
              <Dialog.Title className="font-semibold text-base">{title}</Dialog.Title>
              {description && <div className="mt-1 text-[13px] text-subtle">{description}</div>}
            </div>
            <Button variant="ghost" size="icon" icon={X} aria-label="Close" onClick={onClose} />
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
          <div tabIndex={0} className="flex-1 space-y-5 overflow-y-auto p-5 -outline-offset-2">
            {children}
          </div>
          {footer && <div className="flex flex-wrap items-center gap-2 border-t px-5 py-3">{footer}</div>}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function PaneSection({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section>
      <h3 className="mb-2 font-semibold text-subtle text-xs uppercase tracking-wide">{title}</h3>
      {children}
    </section>
  );
}
