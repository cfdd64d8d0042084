import { stringify } from "csv-stringify/sync";
import { plainText } from "@/server/core/text";

export type Cell = string | number | boolean | Date | null;

/** What a spreadsheet would run as a formula, even behind spaces or in its full-width form. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\n]/;

/**
 * A spreadsheet silently turns some text into a number, a date, a time or a truth value, quoted or not:
 * `007`, `1e5`, `(12)`, `50%`, `3/4`, `MAR1`, `12:30 pm`, `TRUE`.
 */
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
const CONVERTIBLE = new RegExp(
  `^(?=.*\\d)(?:[\\d\\s.,:/%$€£()+e-]|${MONTH}|[ap]m)+$|^\\s*(?:true|false)\\s*$`,
  "i",
);
const MAX_CONVERTIBLE_CHARACTERS = 40;

function asText(value: string): string {
  const text = plainText(value);
  const converts = text.length <= MAX_CONVERTIBLE_CHARACTERS && CONVERTIBLE.test(text);
  return converts || FORMULA.test(text) ? `'${text}` : text;
}

type Columns<T> = Record<string, (row: T) => Cell>;

function lines(records: Cell[][]): string {
  return stringify(records, {
    record_delimiter: "windows",
    // A spreadsheet set to split at semicolons or tabs must not find a new cell inside the text.
    quoted_match: /[;\t\n]/,
    cast: { string: asText, boolean: String, date: (date) => date.toISOString() },
  });
}

/** More rows for a file that `toCsv` began. */
export function csvRows<T>(rows: readonly T[], columns: Columns<T>): string {
  const cells = Object.values(columns);
  return lines(rows.map((row) => cells.map((cell) => cell(row))));
}

/**
 * A file for spreadsheets, in which text stays text: any that would be read as something else gets a leading
 * apostrophe. Numbers are left bare, a `Date` is written in ISO 8601, and null is an empty cell.
 */
export function toCsv<T>(rows: readonly T[], columns: Columns<T>): string {
  // Without the byte-order mark, Excel reads UTF-8 as the local code page.
  return `\ufeff${lines([Object.keys(columns)])}${csvRows(rows, columns)}`;
}
