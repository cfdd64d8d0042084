import { expect, it } from "vitest";
import { describeError } from "@/server/core/errors";
import { request } from "@/server/core/http";
import { startReceiver } from "@/test/receiver";
import { httpSource } from "./http";

async function read(body, status = 200, queue_names = []) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const { url } = await startReceiver((response) => response.writeHead(status).end(text));
  return httpSource(url, { fetch }).read(new Date(), { queue_names }).catch(describeError);
}

it("reads counts, workers and the look-ahead", async () => {
  const reading = await read({
    pending: 59,
    running: 2,
    oldest_pending_seconds: 420,
    completed_last_15m: 12,
    workers: [{ id: "9001", running: 2, completed_last_15m: 12 }, { id: 9002 }],
    upcoming: [{ in_seconds: 4500, jobs: 12 }],
  });
  expect(reading).toMatchObject({
    pending: 59,
    running: 2,
    oldestPendingSeconds: 420,
    completedLast15m: 12,
    workers: [
      { id: "9001", name: "9001", alive: true, jobsHeld: 2, completedLast15m: 12 },
      { id: "9002", jobsHeld: null },
    ],
    upcoming: [{ inSeconds: 4500, jobs: 12 }],
  });
});

it("needs only `pending`, and leaves the rest unknown", async () => {
  expect(await read('\ufeff{"pending": 0, "completed_last_15m": null}\r\n')).toMatchObject({
    pending: 0,
    workers: null,
    completedLast15m: null,
    oldestPendingSeconds: null,
  });
});

it("counts jobs that workers have claimed although no total is given", async () => {
  const workers = [
    { id: "1", running: 10 },
    { id: "2", running: 10 },
  ];
  expect(await read({ pending: 0, workers })).toMatchObject({ pending: 0, running: 20 });
});

it.each([[[{ type: "render", pending: 3 }]], [{ render: { pending: 3 } }], [{ render: 3 }]])(
  "takes the breakdown by type as %j",
  async (queue) => {
    expect((await read({ pending: 3, queue })).queue).toMatchObject([
      { type: "render", pending: 3, running: 0 },
    ]);
  },
);

it("keeps the totals when a breakdown has a shape of its own", async () => {
  expect(await read({ pending: 3, queue: "renders", pipeline: [1] })).toMatchObject({
    pending: 3,
    queue: [],
  });
});

it.each([
  ["", "the reply is empty"],
  ["<html>Sign in</html>", "the reply is not JSON"],
  [{}, "`pending` is wrong"],
  [{ pending: null }, "`pending` is wrong"],
  [{ pending: -1 }, "`pending` is wrong"],
  [{ pending: "59" }, "`pending` is wrong"],
  [{ pending: 1, workers: [{ running: 1 }] }, "`workers.0.id` is wrong"],
])("fails on %j, and names the cause", async (body, cause) => {
  expect(await read(body)).toMatch(`DEMAND_URL could not be read: ${cause}`);
});

it("fails on an error status whatever the body says, and on a reply past the limit", async () => {
  expect(await read({ pending: 0 }, 503)).toMatch("HTTP 503");
  expect(await read(`{"pending": 1}${" ".repeat(5_000_000)}`)).toMatch("larger than 4 MB");
});

it("sends credentials in the address as basic authentication", async () => {
  const server = await startReceiver((response) => response.end('{"pending": 1}'));
  await httpSource(server.url.replace("//", "//me:p%40ss%@"), { fetch }).read(new Date(), {
    queue_names: [],
  });
  expect(server.requests[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss%")}`);
});

it("gives up on a reply that never ends", async () => {
  const { url } = await startReceiver((response) => response.write("{"));
  await expect(request(fetch, url, {}, 100)).rejects.toThrow("no answer within 0.1 s");
});

it.each([
  [{ pending: 0 }, null],
  [{ pending: 0, workers: [{ id: "1", running: 2 }, { id: "2" }] }, null],
  [{ pending: 0, workers: [] }, 0],
  [{ pending: 0, running: 0 }, 0],
])("takes the running jobs of %j as %s", async (body, running) => {
  expect((await read(body)).running).toBe(running);
});

const keyed = (entries) =>
  Object.fromEntries(Array.from({ length: entries }, (_, index) => [index.toString(36), 1]));

it.each(["queue", "pipeline"])(
  "keeps the totals, and drops a `%s` past the limit in either form",
  async (field) => {
    expect((await read({ pending: 3, [field]: keyed(10_000) }))[field]).toHaveLength(10_000);
    for (const breakdown of [
      keyed(10_001),
      keyed(300_000),
      Array(10_001).fill({ type: "a", stage: "a", jobs: 1 }),
    ]) {
      expect(await read({ pending: 3, [field]: breakdown })).toMatchObject({ pending: 3, [field]: [] });
    }
  },
);

it.each(
  [
    ["workers", Array(1_000_000).fill(0), "more than 10,000 entries"],
    ["upcoming", Array(1_000_000).fill(0), "more than 10,000 entries"],
    ["deadlines", Array(1_000_000).fill(0), "more than 10,000 entries"],
    [
      "workers",
      Array(100).fill({ id: "1", job_types: Array(9_000).fill("a") }),
      "more than 100,000 job types",
    ],
  ].map(([field, list, cause]) => [field, cause, list]),
)("refuses `%s` with %s", async (field, cause, list) => {
  expect(await read({ pending: 1, [field]: list })).toMatch(new RegExp(`\`${field}\` is wrong: .*${cause}`));
});

const MIXED = {
  pending: 9,
  running: 3,
  oldest_pending_seconds: 900,
  queue: { render: { pending: 2, running: 1, oldest_pending_seconds: 60 }, mail: { pending: 7, running: 2 } },
  workers: [{ id: "office", running: 2, job_types: ["mail"] }],
  upcoming: [
    { in_seconds: 60, jobs: 4, type: "render" },
    { in_seconds: 60, jobs: 50 },
  ],
};

it("serves only the job types in `queue_names`", async () => {
  expect(await read(MIXED, 200, ["render"])).toMatchObject({
    pending: 2,
    running: 1,
    oldestPendingSeconds: 60,
    queue: [{ type: "render" }],
    workers: [{ jobTypes: [], jobsHeld: 2 }],
    upcoming: [{ jobs: 4 }],
  });
  expect(await read(MIXED, 200, ["transcode"])).toMatchObject({ pending: 0, running: 0, notices: [] });
  expect(await read(MIXED, 200, ["rendr"])).toMatch('Did you mean "render"?');
});

it("does not guess a type's share of a figure that is not broken down", async () => {
  const queue = { render: 2, mail: 7 };
  expect(await read({ pending: 9, running: 3, queue }, 200, ["render"])).toMatchObject({
    pending: 2,
    running: null,
  });
  expect(await read({ pending: 9 }, 200, ["render"])).toMatch("not broken down by job type");
  expect(await read({ pending: 0 }, 200, ["render"])).toMatchObject({ pending: 0, running: null });
});
