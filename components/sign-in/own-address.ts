/** The address if it is one of this console's, and the overview's otherwise: a link must not lead elsewhere. */
export function ownAddress(wanted: string, origin: string): string {
  try {
    const url = new URL(wanted, origin);
    if (url.origin === origin && url.protocol !== "blob:") return url.href;
  } catch {
    // Not an address at all.
  }
  return `${origin}/`;
}
