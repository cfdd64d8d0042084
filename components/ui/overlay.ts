import { useState } from "react";

export const OVERLAY = "fixed inset-0 z-40 bg-black/35 dark:bg-black/60";

/** Returns the focus to whatever opened a dialog. Radix does so only when its own trigger was used. */
export function useReturnFocus(): (event: Event) => void {
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement) opener.focus();
  };
}
