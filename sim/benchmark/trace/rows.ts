import { isUtf8 } from "node:buffer";
import { CsvError, type Info, parse } from "csv-parse/sync";
import { plainText, truncate } from "@/server/core/text";
import { unreadable } from "./errors";

export interface Row {
  cells: string[];
  line: number;
}

/** In order of preference: in a file with semicolons, commas are decimal marks. */
const DELIMITERS = ["\t", ";", "|", ","];
/** A spreadsheet's error, such as #DIV/0!, #N/A or ####, is a bad value and no comment. */
const COMMENT = /^#(?![A-Z/0]+[!?]|N\/A|#{2,}$)/;
const SAMPLE_LINES = 200;
const MAX_LINE_CHARACTERS = 10_000;

/** The rows that hold anything, whatever the encoding, line ending and separator. */
export function readRows(bytes: Uint8Array): Row[] {
  const text = decode(bytes).replace(/\r\n?/g, "\n");
  try {
    const records = parse(text, {
      delimiter: findDelimiter(text),
      info: true,
      trim: true,
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      max_record_size: MAX_LINE_CHARACTERS,
    }) as unknown as { record: string[]; info: Info }[];
    return records
      .map(({ record, info }) => ({ cells: record.map(tidy), line: info.lines }))
      .filter(({ cells }) => cells.some((cell) => cell !== "") && !COMMENT.test(cells[0] ?? ""));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw unreadable(
      `Line ${error.lines}: this is not valid CSV. ${truncate(plainText(error.message), 160)}`,
    );
  }
}

function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if (first === 0x50 && second === 0x4b && bytes[2] === 3) {
    throw unreadable("This is a spreadsheet or a zip file. Save it as CSV.");
  }
  let encoding = isUtf8(bytes) ? "utf-8" : "latin1";
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) encoding = "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) encoding = "utf-16be";
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes("\0")) throw unreadable("This is not a text file. Save it as CSV.");
  return text;
}

/** The first separator that most lines have. With none, each line is one value. */
function findDelimiter(text: string): string {
  const lines = text
    .split("\n", SAMPLE_LINES)
    .filter((line) => /\d/.test(line) && !COMMENT.test(line))
    .map((line) => line.replace(/"[^"]*"/g, "x"));
  const most = (has: (line: string) => boolean): boolean => lines.filter(has).length > lines.length / 2;
  // The comma of "Mar 5, 2026 10:00" separates nothing.
  const withoutDates = (line: string): string =>
    line.replace(/^[a-z]{3,9},|(?<=[a-z] \d\d?),(?= \d{4})|(?<=\d{4}),(?= \d\d?:)/gi, "");
  const found = DELIMITERS.find((delimiter) => most((line) => withoutDates(line).includes(delimiter)));
  return found ?? (most((line) => /^\s*[\d.]+ +[\d.]+\s*$/.test(line)) ? " " : "\0");
}

/** Spreadsheets leave unusual spaces, and guard text with `="..."` or a leading apostrophe. */
function tidy(cell: string): string {
  return cell
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^="(.*)"$|^'(.*?)'?$/, "$1$2");
}
