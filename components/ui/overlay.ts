import { useState } from "react";

export const OVERLAY = "fixed inset-0 z-40 bg-black/35 dark:bg-black/60";

/** Returns the focus to whatever opened a dialog. Radix does so only for its own triggers, which we lack. */
export function useReturnFocus(): (event: Event) => void {
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement) opener.focus();
  };
}
