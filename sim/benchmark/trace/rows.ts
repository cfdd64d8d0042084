import { CsvError, type Info, parse } from "csv-parse/sync";
import Papa from "papaparse";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";
import { isDate } from "./dates";
import { unreadable } from "./errors";

export interface Row {
  cells: string[];
  line: number;
}

/** A line that starts with # is a comment, unless it is a spreadsheet's error, such as #DIV/0!, #N/A or ####. */
const COMMENT = /^#(?![A-Z/0]+[!?]|N\/A|#{2,}$)/;
const TOTAL = /^(grand )?(total|sum)s?\b|^\(\d+ rows?\)$/i;
const RULE = /^[-+=: ]*$/;
const SAMPLE_LINES = 200;
const MAX_LINE_CHARACTERS = 10_000;

/** The file's rows, without empty ones, comments, ruled lines and totals. */
export function readRows(bytes: Uint8Array): Row[] {
  try {
    const text = decodeFile(bytes).replace(/\r\n?/g, "\n");
    const records = parse(text, {
      delimiter: separatorOf(text),
      info: true,
      trim: true,
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      max_record_size: MAX_LINE_CHARACTERS,
    }) as unknown as { record: string[]; info: Info }[];
    return records
      .map(({ record, info }) => ({ cells: record.map(tidy), line: info.lines }))
      .filter(({ cells }) => isContent(cells.filter(Boolean).join(" ")));
  } catch (error) {
    if (!(error instanceof CsvError)) throw unreadable(`${describeError(error)} Save it as CSV.`);
    throw unreadable(
      `Line ${error.lines}: this is not valid CSV. ${truncate(plainText(error.message), 160)}`,
    );
  }
}

function isContent(line: string): boolean {
  return ![COMMENT, TOTAL, RULE].some((pattern) => pattern.test(line));
}

/** Papa Parse finds the separator. It is shown the later rows, because a title would mislead it. */
function separatorOf(text: string): string {
  const lines = text.split("\n", SAMPLE_LINES).filter((line) => /\d/.test(line) && isContent(line.trim()));
  const sample = lines.slice(lines.length / 2);
  const first = sample[0]?.trim() ?? "";
  // It does not know columns that are lined up with spaces, or that "Mar 5, 2026" is one value.
  if (/^[\d.]+ +[\d.]+$/.test(first)) return " ";
  if (first.includes(", ") && isDate(first)) return "\t";
  // The comma is its default. It is not offered as a guess, since beside semicolons it is a decimal mark.
  return Papa.parse(sample.join("\n"), { delimitersToGuess: ["\t", ";", "|"], preview: 1 }).meta.delimiter;
}

/** Spreadsheets leave unusual spaces, and guard text with `="..."` or a leading apostrophe. */
function tidy(cell: string): string {
  return cell
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^="(.*)"$|^'(.*?)'?$/, "$1$2");
}
