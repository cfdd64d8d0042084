import { MINUTE_MS } from "@/server/core/clock";
import { badCell, type Cell, unreadable } from "./errors";
import { isNumber, readNumbers } from "./numbers";
import { type Row, readRows } from "./rows";
import { type DateOrder, isDate, isStamp, readTimes } from "./times";

export const TRACE_LIMITS = { megabytes: 16, days: 92, jobsPerMinute: 1_000_000 };

const MINUTE_NAME = /^(minutes?|mins?)\b/i;
const TIME_NAME = /time|date|stamp|posted|created|submi|arrived|queued|\bat$|^ts$/i;
const COUNT_NAME = /^(arrivals?|jobs|count|requests|tasks|proofs|value)\b(?!.*(time|date|\bat$|\bid$))/i;
const TOTAL_ROW = /^(grand )?(total|sum)s?\b|^\(\d+ rows?\)$/i;

export function refuseIfTooLarge(bytes: number): void {
  if (bytes <= TRACE_LIMITS.megabytes * 1e6) return;
  throw unreadable(
    `A trace may have ${TRACE_LIMITS.megabytes} MB. Count the jobs by the minute, as minute,arrivals.`,
  );
}

/** Jobs by the minute, from rows of `minute,arrivals`, of `time,arrivals`, or of one job's time each. */
export function readTrace(bytes: Uint8Array, dateOrder?: DateOrder): number[] {
  refuseIfTooLarge(bytes.length);
  const { names, rows } = findTable(readRows(bytes));
  const { time, count } = chooseColumns(names, rows);
  const column = (index: number): Cell[] =>
    rows.map(({ cells, line }) => ({ text: cells[index] ?? "", line }));
  const times = column(time);
  const minutes = readMinutes(times, names[time] ?? "", count !== null, dateOrder);
  const counts = count === null ? null : column(count);
  const jobs = counts && readNumbers(counts, "a number of jobs");
  const excessive = counts?.[jobs?.findIndex((value) => value > TRACE_LIMITS.jobsPerMinute) ?? -1];
  if (excessive)
    throw badCell(excessive, `is over the limit of ${TRACE_LIMITS.jobsPerMinute} jobs a minute.`);
  return countByMinute(times, minutes, jobs);
}

function isValue(text: string): boolean {
  return isNumber(text) || isDate(text);
}

function words(name: string): string {
  return name.replace(/[_-]/g, " ");
}

/** Leaves out titles above the header, and repeated headers and totals below it. */
function findTable(all: Row[]): { names: string[]; rows: Row[] } {
  const isHeader = ({ cells }: Row): boolean =>
    !cells.some(isValue) &&
    cells.some((cell) => cell.length < 30 && (MINUTE_NAME.test(cell) || TIME_NAME.test(words(cell))));
  const top = all.slice(0, 30);
  const named = top.findLastIndex(
    (row, index) =>
      isHeader(row) &&
      !top
        .slice(0, index)
        .some((above) => above.cells.join() === row.cells.join() || above.cells.every(isValue)),
  );
  const start = named >= 0 ? named + 1 : all.findIndex(({ cells }) => cells.some(isValue));
  const header = all[start - 1]?.cells ?? [];
  const rows = all
    .slice(start)
    .filter(
      ({ cells }) =>
        cells.join() !== header.join() &&
        !TOTAL_ROW.test(cells.find(Boolean) ?? "") &&
        !/^[-+=: ]+$/.test(cells.join("")),
    );
  if (start < 0 || rows.length === 0) {
    throw unreadable(
      "There are no jobs in it. Expected rows of minute,arrivals, or one job's time on each line.",
    );
  }
  return { names: header.map(words), rows };
}

function chooseColumns(names: string[], rows: Row[]): { time: number; count: number | null } {
  const [{ cells, line } = { cells: [], line: 1 }] = rows;
  const filled = cells.flatMap((cell, index) => (cell === "" ? [] : [index]));
  const namedCount = names.findIndex((name) => COUNT_NAME.test(name));
  const time = [
    names.findIndex((name) => MINUTE_NAME.test(name)),
    names.findIndex((name, index) => TIME_NAME.test(name) && isValue(cells[index] ?? "")),
    cells.findIndex(isDate),
    filled.length <= 2 ? (filled.find((index) => index !== namedCount) ?? -1) : -1,
  ].find((index) => index >= 0);
  if (time === undefined) {
    throw unreadable(
      `Line ${line}: cannot tell which column is which. Name them "minute" and "arrivals", or name one "time".`,
    );
  }
  // A number with an unquoted comma in it spills into the next cell.
  const width = Math.max(names.length, cells.length);
  const wide = rows.find(
    (row) => row.cells.findLastIndex(Boolean) >= (names.length > 1 ? names.length : width),
  );
  if (wide)
    throw unreadable(
      `Line ${wide.line}: it has more values than the table has columns. Quote any that hold a separator.`,
    );
  if (namedCount >= 0 && namedCount !== time) return { time, count: namedCount };
  const other = filled.length === 2 ? filled.find((index) => index !== time) : undefined;
  const counts =
    other !== undefined &&
    other > time &&
    isNumber(cells[other] ?? "") &&
    (isNumber(cells[time] ?? "") || !names[other]);
  return { time, count: counts ? other : null };
}

function readMinutes(cells: Cell[], name: string, counted: boolean, dateOrder?: DateOrder): number[] {
  if (isNumber(cells[0]?.text ?? "") && (counted || MINUTE_NAME.test(name))) {
    const values = readNumbers(cells, "a minute");
    if (!values.some(isStamp)) return values.map(Math.floor);
  }
  if (MINUTE_NAME.test(name) && cells[0] && !isValue(cells[0].text))
    throw badCell(cells[0], "is not a minute.");
  return readTimes(cells, dateOrder).map((ms) => Math.floor(ms / MINUTE_MS));
}

function countByMinute(cells: Cell[], minutes: number[], jobs: number[] | null): number[] {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const [index, cell] of cells.entries()) {
    first = Math.min(first, minutes[index] ?? first);
    last = Math.max(last, minutes[index] ?? last);
    if (last - first < TRACE_LIMITS.days * 1_440) continue;
    throw badCell(cell, `makes the trace longer than the limit of ${TRACE_LIMITS.days} days.`);
  }
  const arrivals = new Array<number>(last - first + 1).fill(0);
  for (const [index, minute] of minutes.entries()) {
    arrivals[minute - first] = (arrivals[minute - first] ?? 0) + (jobs?.[index] ?? 1);
  }
  if (!arrivals.some(Boolean)) throw unreadable("There are no jobs in it: every count is 0.");
  return arrivals;
}
