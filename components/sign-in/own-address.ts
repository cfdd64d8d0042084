/**
 * Returns the address if it is on this console, and otherwise the overview's, so sign-in cannot lead away.
 */
export function ownAddress(wanted: string, origin: string): string {
  try {
    const url = new URL(wanted, origin);
    if (url.origin === origin && url.protocol !== "blob:") return url.href;
  } catch {
    // The text is not an address, so fall back to the overview.
  }
  return `${origin}/`;
}
