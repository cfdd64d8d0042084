import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { type DateOrder, isDate, readDates } from "./dates";
import { badCell, type Cell } from "./errors";
import { isNumber, readings, readNumbers } from "./numbers";

const SHEET_DAYS = { from: 26_000, to: 75_000, ms: DAY_MS };
/** Each range holds the years from 1973 to about 2100 in one unit: spreadsheet days, then Unix time. */
const STAMP_UNITS = [
  SHEET_DAYS,
  ...[1e3, 1, 1e-3, 1e-6].map((ms) => ({ from: 1e11 / ms, to: 4e12 / ms, ms })),
];

const NAMED_UNITS = [
  { name: /\b(minutes?|mins?)\b/i, ms: MINUTE_MS },
  { name: /\b(seconds?|secs?|s)\b/i, ms: SECOND_MS },
  { name: /\b(milliseconds?|millis|ms)\b/i, ms: 1 },
  { name: /\bhours?\b/i, ms: HOUR_MS },
];

/** The unit that a column's name states, in milliseconds. */
export function namedUnitMs(name: string): number | undefined {
  return NAMED_UNITS.find((unit) => unit.name.test(name))?.ms;
}

/** Whether a number can only be a Unix time or a spreadsheet's date, and not a time from the trace's start. */
function isStamp(value: number): boolean {
  return value >= 1e8 || (!Number.isInteger(value) && isSheetDay(value));
}

function isSheetDay(value: number): boolean {
  return value >= SHEET_DAYS.from && value < SHEET_DAYS.to;
}

/** What the first values of a column show. */
export interface Sample {
  first: string;
  /** `stamps` are Unix times or a spreadsheet's times. `days` may be a spreadsheet's whole dates. */
  holds: "dates" | "stamps" | "days" | "numbers" | "text";
  /** They only rise, as ids do. */
  rises: boolean;
}

export function describeSample(texts: string[]): Sample {
  const [first = ""] = texts;
  if (!isNumber(first)) return { first, holds: isDate(first) ? "dates" : "text", rises: false };
  const values = texts.flatMap((text) => readings(text).find((value) => value !== null) ?? []);
  const rises = values.length >= 3 && values.every((value, index) => value > (values[index - 1] ?? -1));
  if (values.length === 0) return { first, holds: "numbers", rises };
  if (values.every(isSheetDay) && Math.max(...values) - Math.min(...values) < 100)
    return { first, holds: values.some(isStamp) ? "stamps" : "days", rises };
  return { first, holds: values.every(isStamp) ? "stamps" : "numbers", rises };
}

/** A column of times, in milliseconds. Numbers that are not dates count `unitMs` from the trace's start. */
export function readTimes(cells: readonly Cell[], unitMs?: number, order?: DateOrder): number[] {
  const [first] = cells;
  if (first && isDate(first.text)) return readDates(cells, order);
  const values = readNumbers(cells, unitMs === MINUTE_MS ? "a minute" : "a date or a time");
  const unit = STAMP_UNITS.find(({ from, to }) => (values[0] ?? 0) >= from && (values[0] ?? 0) < to);
  const stray = cells[values.findIndex((value) => !unit || value < unit.from || value >= unit.to)];
  const areStamps = unit === SHEET_DAYS ? !stray && values.some(isStamp) : unit !== undefined;
  if (unitMs && !areStamps) return values.map((value) => value * unitMs);
  if (stray) throw badCell(stray, "is not a date or a Unix time.");
  // A spreadsheet's fraction of a day is not exact.
  return values.map((value) => Math.round((value * (unit?.ms ?? 1)) / 100) * 100);
}
