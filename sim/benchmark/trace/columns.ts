import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Problem } from "@/server/core/errors";
import { truncate } from "@/server/core/text";
import { isDate } from "./dates";
import { quoted, unreadable } from "./errors";
import { isNumber, readings } from "./numbers";
import { isSheetDay, isStamp, namedUnitMs } from "./times";

/** Each is a name in the header, or a position from 1. A `countColumn` of "none" makes each row one job. */
export interface ColumnChoice {
  timeColumn?: string;
  countColumn?: string;
}

export interface Column {
  index: number;
  /** As the header has it; empty if there is none. */
  name: string;
  /** The first few values. */
  sample: string[];
}

export interface Layout {
  time: Column;
  /** Null when each row is one job. */
  count: Column | null;
  /** The unit of times that are counted from the trace's start, if they may be. */
  unitMs?: number;
}

const MINUTE = /^(minutes?|mins?)\b/i;
const TIME = /time|date|stamp|posted|created|submi|arrived|queued|\bat$|^ts$/i;
const ARRIVAL = /posted|creat|submi|arriv|queued/i;
const ENDING = /\bend|finish|complet|done|updat|deadline|expir/i;
const COUNT = /^(arrivals?|jobs|count|requests|tasks|proofs|value)\b(?!.*(time|date|\bat$|\bid$))/i;
/** These could count anything in a wide table, but beside a time alone they count jobs. */
const LONE_COUNT = /^(n|num|cnt|total)$|\b(count|jobs|tasks|requests|arrivals)$/i;
const ID = /\b(id|uuid|no|number|index)$/i;

function words(name: string): string {
  return name.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ");
}

function is(pattern: RegExp, column: Column): boolean {
  return pattern.test(words(column.name));
}

export function namesTime(name: string): boolean {
  return MINUTE.test(name) || TIME.test(words(name));
}

function isFilled({ sample: [first] }: Column): boolean {
  return Boolean(first);
}

function holdsNumbers({ sample: [first = ""] }: Column): boolean {
  return isNumber(first);
}

function holdsDates({ sample: [first = ""] }: Column): boolean {
  return isDate(first);
}

function numbersOf({ sample }: Column): number[] {
  return sample.flatMap((text) => readings(text).find((value) => value !== null) ?? []);
}

function holdsStamps(column: Column): boolean {
  const values = numbersOf(column);
  return values.length > 0 && (values.every(isStamp) || (holdsSheetDays(column) && values.some(isStamp)));
}

/** A spreadsheet stores a date as a count of days, which moves little within one trace. */
function holdsSheetDays(column: Column): boolean {
  const values = numbersOf(column);
  return values.length > 0 && values.every(isSheetDay) && Math.max(...values) - Math.min(...values) < 100;
}

/** Takes the columns that the user named, and finds the others. Where that is unclear, it refuses. */
export function chooseColumns(columns: Column[], { timeColumn, countColumn }: ColumnChoice): Layout {
  const chosenCount =
    countColumn === "none" ? null : countColumn ? columnNamed(columns, countColumn) : undefined;
  const time = timeColumn ? columnNamed(columns, timeColumn) : findTime(columns, chosenCount);
  if (time === chosenCount) throw unclear("One column cannot hold both the time and the count.", columns);
  const count = chosenCount === undefined ? findCount(columns, time, Boolean(timeColumn)) : chosenCount;
  return { time, count, unitMs: findUnit(columns, time, count !== null, Boolean(timeColumn)) };
}

/** A named column counts seconds, and one beside counts has minutes, unless its name gives another unit. */
function findUnit(columns: Column[], time: Column, counted: boolean, named: boolean): number | undefined {
  if (holdsSheetDays(time) && (is(/\b(date|day)\b/i, time) || !(named || counted || is(MINUTE, time))))
    return;
  if (named || counted || is(MINUTE, time))
    return namedUnitMs(words(time.name)) ?? (named ? SECOND_MS : MINUTE_MS);
  if (holdsNumbers(time) && !holdsStamps(time)) throw askForTime(columns);
}

function columnNamed(columns: Column[], name: string): Column {
  const wanted = name.trim().toLowerCase();
  const [column, twin] = columns.filter((each) => each.name.toLowerCase() === wanted);
  if (twin) throw unclear(`Two columns are named ${quoted(name)}. Give a position, such as 2.`, columns);
  const found = column ?? columns.find(({ index }) => `${index + 1}` === wanted);
  if (!found) throw unclear(`There is no column ${quoted(name)}.`, columns);
  return found;
}

function findTime(columns: Column[], count?: Column | null): Column {
  const others = columns.filter((column) => column !== count);
  const moments = others.filter((column) => holdsDates(column) || holdsStamps(column));
  // From the surest sign to the weakest. The first that any column shows must be shown by only one.
  const [time, rival] =
    [
      others.filter((column) => is(/^minute$/i, column)),
      moments.filter((column) => is(ARRIVAL, column)),
      moments.filter((column) => (is(TIME, column) || holdsDates(column)) && !is(ENDING, column)),
      others.filter((column) => is(MINUTE, column) && !moments.some(holdsDates)),
      moments.filter((column) => is(TIME, column) || holdsDates(column)),
      others.filter((column) => is(TIME, column) && holdsNumbers(column) && moments.length === 0),
      moments.filter((column) => !is(ID, column) && !is(COUNT, column)),
      columns.filter(isFilled).length <= 2
        ? others.filter((column) => isFilled(column) && !is(COUNT, column)).slice(0, 1)
        : [],
    ].find((found) => found.length > 0) ?? [];
  if (!time || rival) throw askForTime(columns);
  return time;
}

function findCount(columns: Column[], time: Column, timeWasNamed: boolean): Column | null {
  const others = columns.filter((column) => column !== time);
  const counts = others.filter((column) => is(COUNT, column));
  const [count, rival] = counts.length > 1 ? counts.filter((column) => is(/^arrivals$/i, column)) : counts;
  if (rival || (!count && counts.length > 1)) throw askForCount(columns);
  if (count) return count;

  const [other, third] = others.filter(isFilled);
  if (!other || third || !holdsNumbers(other) || is(ID, other)) return null;
  if (is(LONE_COUNT, other)) return other;
  if (other.index < time.index || (other.name && (timeWasNamed || holdsDates(time)))) return null;
  // Numbers beside a job's own time could as well be its id or its size.
  const isJobTime = holdsDates(time) || holdsStamps(time) || is(ARRIVAL, time);
  if (isJobTime && (other.name || risesLikeIds(other))) throw askForCount(columns);
  return other;
}

function risesLikeIds(column: Column): boolean {
  const values = numbersOf(column);
  return values.length >= 3 && values.every((value, index) => value > (values[index - 1] ?? -1));
}

function askForTime(columns: Column[]): Problem {
  return unclear(
    "It is not clear which column says when a job arrived. Name it with --time-column.",
    columns,
  );
}

function askForCount(columns: Column[]): Problem {
  return unclear(
    "It is not clear which column counts jobs. Name it with --count-column, or give --count-column none if each row is one job.",
    columns,
  );
}

function unclear(message: string, columns: Column[]): Problem {
  const list = columns.map(({ index, name, sample }) =>
    name ? quoted(name) : `${index + 1} (starting ${quoted(sample[0] ?? "")})`,
  );
  return unreadable(`${message} The columns are ${truncate(list.join(", "), 1_000)}.`);
}
