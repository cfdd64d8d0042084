import { DAY_MS, MINUTE_MS } from "@/server/core/clock";
import { badCell, type Cell } from "./errors";
import { isNumber, readNumbers } from "./numbers";

export const DATE_ORDERS = ["dmy", "mdy"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const CLOCK =
  /(?:^|[ t_])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?(?: utc)?(?= |$)/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;

/** Null if it is no date in that order. A time with no zone is taken as UTC, which moves no job against another. */
function parseTime(written: string, order: DateOrder): number | null {
  const text = written.toLowerCase().replace(WEEKDAY, "").replace(COMPACT, "$1-$2-$3 $4:$5:$6");
  const clock = CLOCK.exec(text);
  const day = parseDay(clock ? text.replace(CLOCK, "") : text, order);
  if (day === null || !clock) return day;
  const [, hour, minute, second = "0", half, sign, zoneHours = 0, zoneMinutes = 0] = clock;
  const seconds = Number(second.replace(",", "."));
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || seconds >= 61) return null;
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return day + (hours * 60 + Number(minute) - zone) * MINUTE_MS + seconds * 1_000;
}

function parseDay(text: string, order: DateOrder): number | null {
  const parts = text
    .replace(/(?<=\d)(st|nd|rd|th)\b| at\b/g, "")
    .split(/[-/., ]+/)
    .filter(Boolean);
  const [a = "", b = "", c = ""] = parts;
  if (parts.length !== 3) return null;
  // Only slashes and dashes are used with the month first.
  const monthFirst = /^[a-z]/.test(a) || (order === "mdy" && /^\d/.test(b) && !text.includes("."));
  const [year, month, day] = /^\d{4}$/.test(a) ? [a, b, c] : monthFirst ? [c, a, b] : [c, b, a];
  if (!/^(\d\d){1,2}$/.test(year) || !/^\d\d?$/.test(day)) return null;
  const monthIndex = /^\d\d?$/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3));
  const date = new Date(Date.UTC(Number(year) + (year.length === 2 ? 2_000 : 0), monthIndex, Number(day)));
  return date.getUTCMonth() === monthIndex ? date.getTime() : null;
}

export function isDate(text: string): boolean {
  return DATE_ORDERS.some((order) => parseTime(text, order) !== null);
}

/** A column of dates or of time stamps in numbers, in milliseconds. */
export function readTimes(cells: readonly Cell[], order?: DateOrder): number[] {
  if (isNumber(cells[0]?.text ?? "")) return readStamps(cells);
  let columns = (order ? [order] : DATE_ORDERS).map((each) => ({ order: each, times: [] as number[] }));
  for (const cell of cells) {
    columns = columns.filter((column) => {
      const time = parseTime(cell.text, column.order);
      return time !== null && column.times.push(time);
    });
    if (columns.length === 0) throw badCell(cell, "is not a date and time such as 2026-03-14 09:30:00.");
  }
  const [first = [], second = first] = columns.map((column) => column.times);
  const shift = (first[0] ?? 0) - (second[0] ?? 0);
  const differing = cells[first.findIndex((time, index) => time - (second[index] ?? 0) !== shift)];
  if (differing)
    throw badCell(differing, "could have the day or the month first. Add --date-order dmy or mdy.");
  return first;
}

/** Each range holds the years from 1973 to about 2100 in one unit: spreadsheet days, then Unix time. */
const STAMP_UNITS = [
  { from: 26_000, to: 75_000, ms: DAY_MS },
  ...[1e3, 1, 1e-3, 1e-6].map((ms) => ({ from: 1e11 / ms, to: 4e12 / ms, ms })),
];

export function isStamp(value: number): boolean {
  return value >= 1e8 || (!Number.isInteger(value) && value >= 26_000 && value < 75_000);
}

function readStamps(cells: readonly Cell[]): number[] {
  const values = readNumbers(cells, "a time");
  const unit = STAMP_UNITS.find(({ from, to }) => (values[0] ?? 0) >= from && (values[0] ?? 0) < to);
  const stray = cells[values.findIndex((value) => !unit || value < unit.from || value >= unit.to)];
  if (stray)
    throw badCell(
      stray,
      'is not a date or a Unix time. For minutes from the start, name the column "minute".',
    );
  // A spreadsheet's fraction of a day is not exact.
  return values.map((value) => Math.round((value * (unit?.ms ?? 1)) / 100) * 100);
}
