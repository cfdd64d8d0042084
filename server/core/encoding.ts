/** A file's text. Notepad and PowerShell save UTF-16, or the Windows code page, as readily as UTF-8. */
export function decodeFile(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || second === 0) return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // Without `stream`, Node 20 takes a shortcut that reads it as Latin-1.
    return new TextDecoder("windows-1252").decode(bytes, { stream: true });
  }
}
