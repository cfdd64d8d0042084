import Table from "cli-table3";
import { oneLine } from "./billing-text";

/** The controls and reordering marks that `JSON.stringify` leaves as they are, and that a terminal would obey. */
const UNESCAPED = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export function formatJson(value: unknown, indent = 2): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(UNESCAPED, escaped);
}

/** Prints the reply itself with `--json`, and otherwise the text. */
export function print({ json }: { json?: boolean }, reply: unknown, text: string): void {
  console.log(json ? formatJson(reply) : text);
}

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";

/** What each heading shows of a row. Null is shown as a dash. */
export type Columns<Row> = Record<string, (row: Row) => string | number | null>;

/** A table without borders, one line to a row, so that `grep` and `awk` can read it too. */
export function formatTable<Row>(rows: readonly Row[], columns: Columns<Row>): string {
  const table = new Table({
    head: Object.keys(columns),
    chars: { ...Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])), middle: "  " },
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
  });
  for (const row of rows) table.push(Object.values(columns).map((cell) => oneLine(String(cell(row) ?? "-"))));
  return table.toString().replace(/ +$/gm, "");
}
