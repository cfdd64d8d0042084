import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Problem } from "@/server/core/errors";
import { exampleFile } from "./generate";
import { readTrace, TRACE_LIMITS } from "./read";
import { wholeJobs } from "./scale";

const read = (text: string, options?) => readTrace(Buffer.from(text), options);

const SPELLINGS = {
  plain: "minute,arrivals\n0,2\n1,0\n2,1\n",
  "no header, gaps, any order": "2,1\n0,2",
  "a title, empty rows, semicolons and a total":
    "\ufeffJobs in March;\r\n;\r\nMinute;Arrivals\r\n0;2,0\r\n\r\n2;1,0\r\nTotal;3\r\n",
  "tabs, with the columns swapped": "arrivals\tminute\n2\t0\n1\t2\n",
  "ISO times in two zones": "2026-03-14T09:30:05Z\n2026-03-14T10:30:59+01:00\n2026-03-14 09:32:00\n",
  "every cell quoted": '"minute","arrivals"\n"0","2"\n"2","1"\n',
  exponents: "minute,arrivals\n0,2.000E+00\n2,1.000E+00\n",
  "Unix seconds": "1773480600\n1773480630\n1773480720\n",
  "Unix milliseconds": "1773480600000\n1773480630000\n1773480720000\n",
  "American dates": "time\n3/14/2026 9:30 PM\n3/14/2026 9:30 PM\n3/14/2026 9:32 PM\n",
  "German dates, with counts": "Zeit;Jobs\n14.03.2026 09:30;2\n14.03.2026 09:32;1\n",
  "month names": "Mar 14, 2026 09:30\nMar 14, 2026 09:30\nMar 14, 2026 09:32\n",
  "compact ISO times": "20260314T093000Z\n20260314T093059Z\n20260314T093200Z\n",
  "mail dates":
    "Sat, 14 Mar 2026 09:30:00 GMT\nSat, 14 Mar 2026 10:30:00 +0100\nSat, 14 Mar 2026 09:32:00 GMT\n",
  "dates in words":
    "March 14th, 2026 at 9:30 a.m.\nMarch 14th, 2026 at 9:30 a.m.\nMarch 14th, 2026 at 9:32 a.m.\n",
  "two-digit years": "14-Mar-26 23:59,2\n15-Mar-26 00:01,1\n",
  "columns lined up with spaces": "0   2\n2   1\n",
  "Unix times beside ids": "submitted_at,job_id\n1773480600,48211\n1773480630,48212\n1773480720,48213\n",
  "ids before Unix times": "jobId,submittedAt\n48211,1773480600\n48212,1773480630\n48213,1773480720\n",
  "minutes beside ids": "minute,task_id\n0,48211\n0,48212\n2,48213\n",
  "Unix times with counts": "ts,job_count\n1773480600,2\n1773480720,1\n",
  "dates beside a duration":
    "made,kind,run_time_seconds\n2026-03-14 09:30,a,310\n2026-03-14 09:30,b,45\n2026-03-14 09:32,a,9\n",
  "dates beside a duration in minutes":
    "made,minutes\n2026-03-14 09:30,31\n2026-03-14 09:30,4\n2026-03-14 09:32,9\n",
  "the time of arrival after the time of ending":
    "finished_at,submitted_at\n1773490000,1773480600\n1773495000,1773480630\n1773499000,1773480720\n",
  "psql's table":
    " id | posted_time\n----+----\n 7 | 2026-03-14 09:30:00+00\n 8 | 2026-03-14 09:30:10+00\n 9 | 2026-03-14 09:32:00+00\n(3 rows)\n",
};

it.each(Object.entries(SPELLINGS))("reads %s", (_, text) => {
  expect(read(text)).toEqual([2, 0, 1]);
});

it("reads UTF-16", () => {
  expect(readTrace(Buffer.from(`\ufeff${SPELLINGS.plain}`, "utf16le"))).toEqual([2, 0, 1]);
});

it.each([
  ["", "no jobs in it"],
  ["minute,arrivals\n0,0\n", "every count is 0"],
  ["minute,arrivals\n0,2\n\n1,many\n", 'Line 4: "many" is not a number of jobs'],
  ["minute,arrivals\n0,\n1,\n", "Line 2: an empty cell is not a number of jobs"],
  ["minute,arrivals\n0,-2\n", 'Line 2: "-2" is negative'],
  ["minute,arrivals\n0,2\n1,1,200\n", "Line 3: it has more values"],
  ["minute,arrivals\n0,2000000\n", 'Line 2: "2000000" is over the limit'],
  ["minute,arrivals\n0,1\n999999,1\n", "limit of 92 days"],
  ["2026-02-28 10:00\n2026-02-30 10:00\n", 'Line 2: "2026-02-30 10:00" is not a date'],
  ["01/02/2026 10:00\n02/02/2026 10:00\n", "--date-order"],
  ["minute,arrivals\n#DIV/0!,2\n1,1\n", 'Line 2: "#DIV/0!" is not a minute'],
  ["PK\x03\x04", "Save it as CSV"],
])("refuses %j with its line and cause", (text, words) => {
  expect(() => read(text)).toThrow(words);
});

it.each([
  [
    "name,gpus,creation_time\na,8,0\nb,1,59\nc,4,120\n",
    { timeColumn: "creation_time" },
    '"name", "gpus", "creation_time"',
  ],
  [
    "name,gpus,creation_time\na,8,30000\nb,1,30059\nc,4,30120\n",
    { timeColumn: "Creation_Time" },
    "--time-column",
  ],
  ["creation_time,gpus\n0,8\n59,1\n120,4\n", { timeColumn: "creation_time" }, "--count-column"],
  [
    "name,size,offset_ms\na,2,0\nb,1,120000\n",
    { timeColumn: "offset_ms", countColumn: "size" },
    "--time-column",
  ],
  [
    "submitted_at,gpus\n1773480600,8\n1773480630,1\n1773480720,4\n",
    { countColumn: "none" },
    '"submitted_at", "gpus"',
  ],
  ["timestamp,hits\n1773480600,2\n1773480720,1\n", { countColumn: "hits" }, "--count-column"],
  ["1773480600,48211\n1773480630,48212\n1773480720,48213\n", { countColumn: "none" }, '2 (starting "48211")'],
  ["minute,jobs,tasks\n0,9,2\n2,9,1\n", { countColumn: "3" }, "--count-column"],
  [
    "a,b,jobs\n2026-03-14 09:00,2026-03-14 09:30,2\n2026-03-14 09:00,2026-03-14 09:32,1\n",
    { timeColumn: "b" },
    '"a", "b", "jobs"',
  ],
])("asks about %j, and reads it with %j", (text, options, question) => {
  expect(() => read(text)).toThrow(question);
  expect(read(text, options)).toEqual([2, 0, 1]);
});

it("reads a spreadsheet's whole days as days, not as minutes", () => {
  expect(read("date,jobs\n46095,2\n46096,1\n")).toHaveLength(1_441);
});

it("lists the columns when the one that is named is missing", () => {
  expect(() => read(SPELLINGS.plain, { timeColumn: "when" })).toThrow(
    'There is no column "when". The columns are "minute", "arrivals".',
  );
});

it("takes the order of day and month when told", () => {
  const text = "01/02/2026 10:00\n02/02/2026 10:00\n";
  expect([read(text, { dateOrder: "dmy" }).length, read(text, { dateOrder: "mdy" }).length]).toEqual([
    1_441,
    31 * 1_440 + 1,
  ]);
});

it("refuses a file over the size limit", () => {
  expect(() => readTrace(new Uint8Array(TRACE_LIMITS.megabytes * 1e6 + 1))).toThrow("16 MB");
});

it("answers a damaged file with counts or with a refusal, and never crashes", () => {
  const scrap = fc.oneof(fc.string({ unit: "binary", maxLength: 4 }), fc.constantFrom(...'",;\n-.:/ 09e'));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(6), scrap), { maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(SPELLINGS)), edits, (sample, changes) => {
      const text = changes.reduce((old, [at, cut, added]) => {
        const from = at % (old.length + 1);
        return old.slice(0, from) + added + old.slice(from + cut);
      }, sample);
      try {
        return read(text).every((jobs) => Number.isFinite(jobs) && jobs >= 0);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        return error.code === "unreadable_trace";
      }
    }),
    { seed: 6, numRuns: 1_500 },
  );
});

it("scales to a mean, carrying remainders", () => {
  expect(wholeJobs([1, 1, 1, 1], 30)).toEqual([0, 1, 0, 1]);
});

it("ships the example that the generator makes", () => {
  expect(readFileSync("examples/traces/generated.csv", "utf8") === exampleFile()).toBe(true);
});
