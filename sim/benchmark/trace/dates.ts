import { utc } from "@date-fns/utc";
import { parse } from "date-fns/parse";
import memoizeOne from "memoize-one";
import { badCell, type Cell } from "./errors";

const DATE_ORDERS = ["dmy", "mdy"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const UNAMBIGUOUS_DAYS = ["yyyy M d", "yyyy MMM d", "do MMM yy", "do MMM yyyy", "MMM do yy", "MMM do yyyy"];
const DAYS = {
  dmy: [...UNAMBIGUOUS_DAYS, "d M yy", "d M yyyy"],
  mdy: [...UNAMBIGUOUS_DAYS, "M d yy", "M d yyyy"],
};
const CLOCKS = ["H:mmXXX", "H:mmX", "h:mmaXXX", "h:mmaX"];
/** The time of day within a date: its hour and minute, AM or PM, and its offset. Seconds are not needed. */
const CLOCK =
  /(?:^|[ t_])(\d\d?:?\d\d)(?:(?<=:\d\d|t\d{4})(?::?[0-6]\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)? ?([+-]\d\d(?::?\d\d)?)?(?: utc)?(?= |$)/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
/** Two-digit years are read as the nearest to this one, so as 2000 to 2099. */
const REFERENCE = Date.UTC(2050, 0, 1);

/** Reads in UTC, so that a change of the local clock for summer moves no job. */
function parseAny(text: string, formats: readonly string[]): number | null {
  for (const format of formats) {
    const date = parse(text, format, REFERENCE, { in: utc });
    // "yyyy" also accepts the 14 of 14/03/26.
    if (date.getFullYear() >= 1_000) return date.getTime();
  }
  return null;
}

/** Makes a parser that gives milliseconds, or null. Neighbouring rows mostly share their day, so that is cached. */
function dateParser(order: DateOrder): (written: string) => number | null {
  const parseDay = memoizeOne((text: string) => {
    const parts = text
      .replace(/^(\d{4})(\d\d)(?=\d\d$)/, "$1 $2 ")
      .replace(/\b([a-z]{3})[a-z]+| at\b/g, "$1")
      .split(/[-/., ]+/)
      .filter(Boolean);
    // Dates with dots always have the day first.
    return parts.length === 3 ? parseAny(parts.join(" "), DAYS[text.includes(".") ? "dmy" : order]) : null;
  });
  const parseClock = memoizeOne((text: string) => parseAny(text, CLOCKS));
  return (written) => {
    const text = written.toLowerCase().replace(WEEKDAY, "");
    const [clock = "", time = "0:00", half = "", offset = "Z"] = CLOCK.exec(text) ?? [];
    const day = /\D/.test(text) ? parseDay(text.replace(clock, "")) : null;
    const moment = day === null ? null : parseClock(`${time.replace(/:?(\d\d)$/, ":$1")}${half}${offset}`);
    return day === null || moment === null ? null : day + moment - REFERENCE;
  };
}

const PARSERS = { dmy: dateParser("dmy"), mdy: dateParser("mdy") };

export function isDate(text: string): boolean {
  return DATE_ORDERS.some((order) => PARSERS[order](text) !== null);
}

/** A column of dates, in milliseconds. It is refused if the order of day and month is unknown and matters. */
export function readDates(cells: readonly Cell[], order?: DateOrder): number[] {
  let columns = (order ? [order] : DATE_ORDERS).map((each) => ({ order: each, times: [] as number[] }));
  for (const cell of cells) {
    columns = columns.filter((column) => {
      const time = PARSERS[column.order](cell.text);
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
