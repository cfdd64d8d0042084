import { expect, it } from "vitest";
import { describeError } from "@/server/core/errors";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { startReceiver } from "@/test/receiver";
import { prometheusSource } from "./prometheus";

const WAITING = 'sum(jobs{state="waiting & new"})';

function vector(...series) {
  const result = series.map(([value, metric = {}]) => ({ metric, value: [1_790_000_000.5, value] }));
  return { status: "success", data: { resultType: "vector", result } };
}

async function read(replies, settings = {}, path = "") {
  const server = await startReceiver((response, { url }) => {
    const reply = url.pathname.endsWith("/api/v1/query") && replies[url.searchParams.get("query")];
    response.writeHead(reply?.status === "success" ? 200 : 400).end(JSON.stringify(reply));
  });
  const reading = await prometheusSource(server.url + path, { fetch })
    .read(new Date(), { ...DEFAULT_SETTINGS, prometheus_query: WAITING, ...settings })
    .catch(describeError);
  return { reading, requests: server.requests };
}

it("takes an empty result as unknown, not as zero", async () => {
  expect((await read({ [WAITING]: vector() })).reading).toMatch("the result is empty, which is unknown");
  expect((await read({ [WAITING]: vector(["0"]) })).reading).toMatchObject({ pending: 0, workers: null });
});

it("fails the whole reading when the running jobs are unknown", async () => {
  const replies = { [WAITING]: vector(["0"]), running: vector() };
  const { reading } = await read(replies, { prometheus_running_query: "running" });
  expect(reading).toMatch("could not answer prometheus_running_query");
});

it("reads waiting work at a cold start, when no worker has a counter of finished jobs", async () => {
  const replies = { [WAITING]: vector(["59"]), done: vector() };
  const { reading } = await read(replies, { prometheus_completed_query: "done" });
  expect(reading).toMatchObject({ pending: 59, completedLast15m: null });
});

it("does not take advice on a query's style for a partial result", async () => {
  const reply = { ...vector(["3"]), warnings: ["PromQL info: metric might not be a counter"] };
  expect((await read({ [WAITING]: reply })).reading).toMatchObject({ pending: 3 });
});

it("adds up series, takes scalars, and lists workers by their label", async () => {
  const replies = {
    [WAITING]: vector(["50"], ["9"]),
    done: { status: "success", data: { resultType: "scalar", result: [1, "11.7"] } },
    held: vector(
      ["2", { worker: "9001", gpu: "0" }],
      ["1", { worker: "9001", gpu: "1" }],
      ["0", { worker: "9002" }],
    ),
  };
  const { reading } = await read(replies, {
    prometheus_completed_query: "done",
    prometheus_workers_query: "held",
  });
  expect(reading).toMatchObject({
    pending: 59,
    running: 3,
    completedLast15m: 12,
    workers: [
      { name: "9001", jobsHeld: 3 },
      { name: "9002", jobsHeld: 0 },
    ],
  });
});

it.each([
  [vector(["NaN"]), "NaN is not a number of jobs"],
  [vector(["+Inf"]), "+Inf is not a number of jobs"],
  [vector(["-2"]), "-2 is not a number of jobs"],
  [{ ...vector(["0"]), warnings: ["store eu-1 is down"] }, "may be partial (store eu-1 is down)"],
  [{ ...vector(["0"]), isPartial: true }, "may be partial"],
  [{ status: "success", data: { resultType: "matrix", result: [] } }, "not a range"],
  [
    { status: "error", errorType: "bad_data", error: "1:5: parse error" },
    "prometheus_query: 1:5: parse error",
  ],
])("fails on %j", async (reply, cause) => {
  expect((await read({ [WAITING]: reply })).reading).toMatch(cause);
});

it("asks for the query setting when it is missing", async () => {
  expect((await read({}, { prometheus_query: null })).reading).toMatch("Set prometheus_query");
});

it.each(["/prom", "/prom/", "/prom/api/v1", "/prom/api/v1/query"])("finds the API under %s", async (path) => {
  const { requests } = await read({ [WAITING]: vector(["1"]) }, {}, path);
  expect(requests[0].url.pathname).toBe("/prom/api/v1/query");
});

it("tells the checks when claimed jobs would be invisible", async () => {
  const inspect = (settings) => prometheusSource("http://unused.invalid", {}).inspect(new Date(), settings);
  expect(await inspect(DEFAULT_SETTINGS)).toMatchObject([{ status: "warn" }]);
  expect(await inspect({ ...DEFAULT_SETTINGS, prometheus_running_query: "running" })).toEqual([]);
});
