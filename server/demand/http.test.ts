import { expect, it } from "vitest";
import { describeError } from "@/server/core/errors";
import { request } from "@/server/core/http";
import { startReceiver } from "@/test/receiver";
import { httpSource } from "./http";

async function read(body, status = 200) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const { url } = await startReceiver((response) => response.writeHead(status).end(text));
  return httpSource(url, { fetch }).read().catch(describeError);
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
  await httpSource(server.url.replace("//", "//me:p%40ss%@"), { fetch }).read();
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
