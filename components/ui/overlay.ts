import { useState } from "react";

export const OVERLAY = "fixed inset-0 z-40 bg-black/35 dark:bg-black/60";

/** Radix gives the focus back only to its own trigger, and our dialogs are opened by state. */
export function useReturnFocus(): (event: Event) => void {
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement) opener.focus();
  };
}
