import { badCell, type Cell } from "./errors";

const GROUPED_BY_SPACES = /^\d{1,3}([ '’]\d{3})+([.,]\d+)?$/;
/** Each way of writing a number, by its decimal mark. */
const SPELLINGS = [
  {
    pattern: /^(\d*(\.\d*)?(e[+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$/i,
    plain: (text: string) => text.replaceAll(",", ""),
  },
  {
    pattern: /^(\d*(,\d*)?(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$/i,
    plain: (text: string) => text.replaceAll(".", "").replace(",", "."),
  },
];

/** Every value that the text could mean: "1,234" has two. */
export function readings(written: string): (number | null)[] {
  const unsigned = written.replace(/^\+/, "");
  const text = GROUPED_BY_SPACES.test(unsigned) ? unsigned.replace(/[ '’]/g, "") : unsigned;
  return SPELLINGS.map(({ pattern, plain }) => {
    const value = /\d/.test(text) && pattern.test(text) ? Number(plain(text)) : Number.NaN;
    return Number.isFinite(value) ? value : null;
  });
}

export function isNumber(text: string): boolean {
  return readings(text.replace(/^[-−]/, "")).some((value) => value !== null);
}

/**
 * A column of amounts that are not negative. Its cells share one decimal mark. Where either mark fits, the one
 * that gives whole numbers is taken, so "1,200" is 1200.
 */
export function readNumbers(cells: readonly Cell[], noun: string): number[] {
  let marks = [0, 1];
  const all = cells.map((cell) => {
    const values = readings(cell.text);
    if (/^[-−]/.test(cell.text) && isNumber(cell.text))
      throw badCell(cell, `is negative, so it is not ${noun}.`);
    if (values.every((value) => value === null)) throw badCell(cell, `is not ${noun}.`);
    marks = marks.filter((mark) => values[mark] !== null);
    if (marks.length === 0) throw badCell(cell, "has another decimal mark than the lines above it.");
    return values;
  });
  const columns = marks.map((mark) => all.map((values) => values[mark] ?? 0));
  const whole = columns.filter((column) => column.every(Number.isInteger));
  const [first = [], second = first] = whole.length > 0 ? whole : columns;
  const differing = cells[first.findIndex((value, index) => value !== second[index])];
  if (differing)
    throw badCell(differing, "could have a decimal mark or a thousands separator. Save it without either.");
  return first;
}
