import iconv from "iconv-lite";
import { chardet } from "jschardet";

/**
 * The encodings that editors, Notepad and PowerShell save. With more candidates, short files are misjudged.
 */
const ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"];

/** A file's text. Throws if the file is binary. */
export function decodeFile(bytes: Uint8Array): string {
  const { encoding } = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: bytes.length + 1 });
  if (!encoding) throw new Error("This is not a text file.");
  return iconv.decode(bytes, encoding);
}
