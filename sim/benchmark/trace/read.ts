import { MINUTE_MS } from "@/server/core/clock";
import { type Column, type ColumnChoice, chooseColumns, namesTime } from "./columns";
import { type DateOrder, isDate } from "./dates";
import { badCell, type Cell, unreadable } from "./errors";
import { isNumber, readNumbers } from "./numbers";
import { type Row, readRows } from "./rows";
import { describeSample, readTimes } from "./times";

export const TRACE_LIMITS = { megabytes: 16, days: 92, jobsPerMinute: 1_000_000 };
const SAMPLE_ROWS = 30;

export interface TraceOptions extends ColumnChoice {
  dateOrder?: DateOrder;
}

export function refuseIfTooLarge(bytes: number): void {
  if (bytes <= TRACE_LIMITS.megabytes * 1e6) return;
  throw unreadable(
    `A trace may have ${TRACE_LIMITS.megabytes} MB. Count the jobs by the minute, as minute,arrivals.`,
  );
}

/** Jobs by the minute, from rows of `minute,arrivals`, of `time,arrivals`, or of one job's time each. */
export function readTrace(bytes: Uint8Array, options: TraceOptions = {}): number[] {
  refuseIfTooLarge(bytes.length);
  const { names, rows } = findTable(readRows(bytes));
  const { time, count, unitMs } = chooseColumns(columnsOf(names, rows), options);
  const cellsOf = ({ index }: Column): Cell[] =>
    rows.map(({ cells, line }) => ({ text: cells[index] ?? "", line }));
  const times = cellsOf(time);
  const minutes = readTimes(times, unitMs, options.dateOrder).map((ms) => Math.floor(ms / MINUTE_MS));
  const counts = count && cellsOf(count);
  const jobs = counts && readNumbers(counts, "a number of jobs");
  const excessive = counts?.[jobs?.findIndex((value) => value > TRACE_LIMITS.jobsPerMinute) ?? -1];
  if (excessive)
    throw badCell(excessive, `is over the limit of ${TRACE_LIMITS.jobsPerMinute} jobs a minute.`);
  return countByMinute(times, minutes, jobs);
}

function isValue(text: string): boolean {
  return isNumber(text) || isDate(text);
}

/** Splits the header from the rows. Titles above it, and repeats of it further down, are left out. */
function findTable(all: Row[]): { names: string[]; rows: Row[] } {
  const top = all.slice(0, SAMPLE_ROWS);
  const named = top.findLastIndex(
    ({ cells }, index) =>
      !cells.some(isValue) &&
      cells.some((cell) => cell.length < 30 && namesTime(cell)) &&
      !top.slice(0, index).some((above) => above.cells.join() === cells.join() || above.cells.every(isValue)),
  );
  const start = named >= 0 ? named + 1 : all.findIndex(({ cells }) => cells.some(isValue));
  const names = all[start - 1]?.cells ?? [];
  const rows = all.slice(start).filter(({ cells }) => cells.join() !== names.join());
  if (start < 0 || rows.length === 0) {
    throw unreadable(
      "There are no jobs in it. Expected rows of minute,arrivals, or one job's time on each line.",
    );
  }
  return { names, rows };
}

/** The columns that have a name or a first value. */
function columnsOf(names: string[], rows: Row[]): Column[] {
  const width = names.length > 1 ? names.length : Math.max(1, rows[0]?.cells.length ?? 0);
  // A number with an unquoted comma in it spills into the next cell.
  const wide = rows.find(({ cells }) => cells.findLastIndex(Boolean) >= width);
  if (wide)
    throw unreadable(
      `Line ${wide.line}: it has more values than the table has columns. Quote any that hold a separator.`,
    );
  return Array.from({ length: width }, (_, index) => ({
    index,
    name: names[index] ?? "",
    ...describeSample(rows.slice(0, SAMPLE_ROWS).map(({ cells }) => cells[index] ?? "")),
  })).filter(({ name, first }) => name || first);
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
