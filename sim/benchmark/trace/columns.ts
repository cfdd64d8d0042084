import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Problem } from "@/server/core/errors";
import { truncate } from "@/server/core/text";
import { quoted, unreadable } from "./errors";
import { namedUnitMs, type Sample } from "./times";

/** Each is a name in the header, or a position from 1. A `countColumn` of "none" makes each row one job. */
export interface ColumnChoice {
  timeColumn?: string;
  countColumn?: string;
}

export interface Column extends Sample {
  index: number;
  /** As the header has it; empty if there is none. */
  name: string;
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

const ASK_TIME = "It is not clear which column says when a job arrived. Name it with --time-column.";
const ASK_COUNT =
  "It is not clear which column counts jobs. Name it with --count-column, or give --count-column none if each row is one job.";

function words(name: string): string {
  return name.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ");
}

function is(pattern: RegExp, column: Column): boolean {
  return pattern.test(words(column.name));
}

export function namesTime(name: string): boolean {
  return MINUTE.test(name) || TIME.test(words(name));
}

/** Takes the columns that the user named, and finds the others. Where that is unclear, it refuses. */
export function chooseColumns(columns: Column[], { timeColumn, countColumn }: ColumnChoice): Layout {
  const given = countColumn === "none" ? null : countColumn ? columnNamed(columns, countColumn) : undefined;
  const time = timeColumn ? columnNamed(columns, timeColumn) : findTime(columns, given);
  if (time === given) throw unclear("One column cannot hold both the time and the count.", columns);
  const count = given === undefined ? findCount(columns, time, Boolean(timeColumn)) : given;

  if (time.holds === "days" && is(/\b(date|day)\b/i, time)) return { time, count };
  if (timeColumn || count || is(MINUTE, time))
    return { time, count, unitMs: namedUnitMs(words(time.name)) ?? (timeColumn ? SECOND_MS : MINUTE_MS) };
  if (time.holds === "numbers") throw unclear(ASK_TIME, columns);
  return { time, count };
}

function columnNamed(columns: Column[], name: string): Column {
  const wanted = name.trim().toLowerCase();
  const [column, twin] = columns.filter((each) => each.name.toLowerCase() === wanted);
  if (twin) throw unclear(`Two columns are named ${quoted(name)}. Give a position, such as 2.`, columns);
  const found = column ?? columns.find(({ index }) => `${index + 1}` === wanted);
  if (!found) throw unclear(`There is no column ${quoted(name)}.`, columns);
  return found;
}

/** Narrows the columns by each test in turn, skipping a test that none of them passes. */
function narrow(columns: Column[], ...tests: ((column: Column) => boolean)[]): Column[] {
  return tests.reduce((left, test) => (left.some(test) ? left.filter(test) : left), columns);
}

function holdsMoments(column: Column): boolean {
  return column.holds === "dates" || (column.holds === "stamps" && !is(ID, column));
}

/** The time is the column `minute`, or else the one with dates or Unix times, or else the one named like a time. */
function findTime(columns: Column[], count?: Column | null): Column {
  const filled = columns.filter((column) => column.first);
  const others = columns.filter((column) => column !== count && !is(COUNT, column));
  const [time, rival] = narrow(
    others.filter(
      (column) => holdsMoments(column) || (column.holds !== "text" && is(TIME, column)) || is(MINUTE, column),
    ),
    (column) => is(/^minute$/i, column),
    (column) => column.holds === "dates" || (holdsMoments(column) && is(TIME, column)),
    (column) => is(MINUTE, column),
    holdsMoments,
    (column) => is(ARRIVAL, column),
    (column) => !is(ENDING, column),
  );
  // With no such sign, a table of one or two columns starts with its time.
  const found = time ?? (filled.length <= 2 ? others.find((column) => column.first) : undefined);
  if (!found || rival) throw unclear(ASK_TIME, columns);
  return found;
}

/** The count is the column that is named like one, or else a lone column of numbers after the time. */
function findCount(columns: Column[], time: Column, timeWasNamed: boolean): Column | null {
  const others = columns.filter((column) => column !== time);
  const named = others.filter((column) => is(COUNT, column));
  const [count, rival] = narrow(named, (column) => is(/^arrivals$/i, column));
  if (rival) throw unclear(ASK_COUNT, columns);
  if (count) return count;

  const [other, third] = others.filter((column) => column.first);
  if (!other || third || other.holds === "text" || other.holds === "dates" || is(ID, other)) return null;
  if (is(LONE_COUNT, other)) return other;
  if (other.index < time.index || (other.name && (timeWasNamed || time.holds === "dates"))) return null;
  // Numbers beside a job's own time could as well be its id or its size.
  const isJobTime = holdsMoments(time) || is(ARRIVAL, time);
  if (isJobTime && (other.name || other.rises)) throw unclear(ASK_COUNT, columns);
  return other;
}

function unclear(message: string, columns: Column[]): Problem {
  const list = columns.map(({ index, name, first }) =>
    name ? quoted(name) : `${index + 1} (starting ${quoted(first)})`,
  );
  return unreadable(`${message} The columns are ${truncate(list.join(", "), 1_000)}.`);
}
