import { beforeEach, expect, it } from "vitest";
import { SECOND_MS } from "@/server/core/clock";
import type { Prisma } from "@/server/db/types";
import { newLabel, workerToken } from "@/server/instances/identity";
import { createInstances } from "@/server/instances/save";
import { updateSettings } from "@/server/settings/update";
import { type TestCore, testCore } from "@/test/database";
import { handleWorkerRequest } from "./routes";

let core: TestCore;
let token: string;
beforeEach(async () => {
  core = await testCore();
  await updateSettings(core, { worker_command: "work", allow_tokenless_workers: true }, "operator");
  const label = newLabel(core);
  token = workerToken(core.installation, label);
  const rental = { vastId: 123, label, managed: true, dollarsPerHour: 0.5, rentedAt: core.clock.now() };
  await createInstances(core, [{ ...rental, state: "loading", supervised: true }]);
});

function post(path: string, body: object, headers: HeadersInit = { authorization: `Bearer ${token}` }) {
  const request = new Request(`http://127.0.0.1${path}`, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  return handleWorkerRequest(core, request, "127.0.0.1");
}
const says = async (status: object, up_seconds = 600) =>
  (await post("/supervisor", { status, up_seconds })).json();
const row = () => core.db.instance.findFirstOrThrow();
const set = (data: Prisma.InstanceUpdateManyMutationInput) => core.db.instance.updateMany({ data });
const drain = (id: number) => set({ state: "draining", drainActionId: id, drainHoldsAt: core.clock.now() });

it("is ready on its supervisor's word, and learns the current limit", async () => {
  expect(await says({ state: "loading" })).toEqual({
    drain: null,
    unattended_seconds: 7_200,
    interval_seconds: 5,
  });
  expect(await row()).toMatchObject({
    state: "loading",
    contactAt: core.clock.now(),
    unattendedMinutes: 120,
  });
  await updateSettings(core, { max_unattended_minutes: null }, "operator");
  expect((await says({ state: "ready" })).unattended_seconds).toBe(0);
  expect(await row()).toMatchObject({ state: "running", unattendedMinutes: 0 });
});

it("has ended only for the drain that it obeyed, and only while it says so", async () => {
  await drain(7);
  expect((await says({ state: "ready" })).drain).toBe(7);
  const ended = (status: object) => says(status).then(async () => (await row()).workerEndedAt !== null);
  expect(await ended({ state: "finishing", drain: 7 })).toBe(false);
  expect(await ended({ state: "ended", drain: 7 })).toBe(true);
  expect(await ended({ state: "preparing" })).toBe(false);
  await drain(9);
  expect(await ended({ state: "ended", drain: 7 })).toBe(false);
  expect(await ended({ state: "ended", drain: null })).toBe(false);
  await set({ state: "running", drainActionId: null });
  expect(await ended({ state: "ended", drain: 9 })).toBe(false);
});

it("is not told of a drain that is unsent, or while the queue's cordon still leaves it jobs", async () => {
  await set({ state: "draining", drainActionId: 7 });
  expect((await says({ state: "ready" })).drain).toBeNull();
  await set({ drainHoldsAt: core.clock.now(), cordonedByUs: true, jobsHeld: 2 });
  expect((await says({ state: "ready" })).drain).toBeNull();
  await set({ jobsHeld: 0 });
  expect((await says({ state: "ready" })).drain).toBe(7);
});

it("is not made ready by the supervisor from before its reboot", async () => {
  await set({ rebootedAt: core.clock.now(), bootedAt: core.clock.now() });
  core.clock.advance(40 * SECOND_MS);
  await says({ state: "ready" }, 3_600);
  expect((await row()).state).toBe("loading");
  await says({ state: "ready" }, 20);
  expect((await row()).state).toBe("running");
});

it("raises an alert for a worker that dies on TERM, until one ends cleanly", async () => {
  await says({ state: "ended", died_on_term: true });
  expect(await core.db.alert.findMany()).toMatchObject([
    { kind: "dies_on_term", clearedAt: null, detail: expect.stringContaining("SIGTERM") },
  ]);
  await says({ state: "ended", died_on_term: false });
  expect((await core.db.alert.findFirstOrThrow()).clearedAt).not.toBeNull();
});

it("stores a repeated report only once a minute", async () => {
  await says({ state: "ready" });
  const first = core.clock.now();
  core.clock.advance(55 * SECOND_MS);
  await says({ state: "ready" });
  expect((await row()).contactAt).toEqual(first);
  core.clock.advance(5 * SECOND_MS);
  await says({ state: "ready" });
  expect((await row()).contactAt).toEqual(core.clock.now());
});

it("needs its token, and a report that makes sense", async () => {
  const report = { status: { state: "ready" }, up_seconds: 1 };
  for (const path of ["/supervisor", "/contact"]) expect((await post(path, report, {})).status).toBe(401);
  expect((await says({ state: "ready", crashes: -1 })).error).toMatch(/^status.crashes: /);
});
