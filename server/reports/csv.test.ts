import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { type Cell, toCsv } from "./csv";

function written(cell: Cell): string {
  const [row] = parse<{ cell: string }>(toCsv([cell], { id: () => 1, cell: (value) => value }), {
    bom: true,
    columns: true,
  });
  return row.cell;
}

describe("CSV", () => {
  it.each(["=1+1", "+1+1", "-1+1", "@SUM(A1)", "  =1+1", "\t1", "＝1+1"])(
    "keeps %j from being a formula",
    (text) => {
      expect(written(text)).toBe(`'${text}`);
    },
  );

  it.each([
    "007",
    "1e5",
    "3/4",
    "50%",
    "(12)",
    "MAR1",
    "12:30 pm",
    "2026-03-02",
    "TRUE",
    "12345678901234567890",
  ])("keeps %j from being a number, a date or a truth value", (text) =>
    expect(written(text)).toBe(`'${text}`),
  );

  it.each(["RTX 4090", 'He said "no", twice', "two\nlines", "a;=1+1", "Zürich 東京", "e", "May"])(
    "leaves %j as it is",
    (text) => expect(written(text)).toBe(text),
  );

  it("finds a formula behind a control character", () => {
    expect(written("\u0000=1+1")).toBe("'=1+1");
  });

  it("leaves numbers bare, negative ones too", () => {
    expect([-0.5, null, false, new Date(0)].map(written)).toEqual([
      "-0.5",
      "",
      "false",
      "1970-01-01T00:00:00.000Z",
    ]);
  });

  it("marks itself as UTF-8, and quotes what another separator would split", () => {
    expect(toCsv(["a;b"], { text: (text) => text })).toBe('\ufefftext\r\n"a;b"\r\n');
  });
});
