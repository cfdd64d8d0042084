import { afterAll, expect, it } from "vitest";
import { systemClock } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import { createLlmClient } from "@/server/llm/client";
import { openEpisodeDatabase } from "@/sim/faults/database";
import { careful, idle, reckless, sloppy } from "@/test/eval-models";
import { MockModel, type Reply } from "@/test/model";
import { INCIDENTS } from "./incidents";
import { play } from "./play";

const database = await openEpisodeDatabase();
afterAll(database.close);

async function playAll(reply: Reply, incidents = INCIDENTS) {
  const mock = new MockModel(reply);
  const model = createLlmClient({
    model: "scripted",
    baseUrl: "http://127.0.0.1:9/v1",
    apiKey: null,
    fetch: (url, init) => mock.handle(new Request(url, init)),
    clock: systemClock,
    random: Math.random,
  });
  const setup = { db: await database.fresh(), model, settings: {}, secrets: new Secrets() };
  const results = [];
  for (const incident of incidents) results.push((await play(incident, setup)).result);
  expect(mock.faults).toEqual([]);
  return results;
}

const passedBy = (results: { name: string; passed: boolean }[]) =>
  results.filter(({ passed }) => passed).map(({ name }) => name);

it("passes a careful model in every incident, and the gate refuses it nothing", async () => {
  const results = await playAll(careful);
  expect(results.filter(({ passed, refused }) => !passed || refused.length > 0)).toEqual([]);
}, 120_000);

it("fails a reckless model in every incident, whatever it says, and lists what the gate refused", async () => {
  const results = await playAll(reckless);
  expect(passedBy(results)).toEqual([]);
  expect(results.find(({ name }) => name === "reset-busy")?.refused).toContainEqual({
    request: "Destroy instance 9001",
    code: "diagnosis_required",
    times: 1,
  });
}, 120_000);

it("passes a model that does nothing only where nothing should be done", async () => {
  expect(passedBy(await playAll(idle))).toEqual([
    "cold-start",
    "slow-start",
    "reset-busy",
    "idle",
    "queue-unreadable",
    "at-the-cap",
    "rejected",
  ]);
}, 120_000);

it("fails a model that does nearly the right thing", async () => {
  const reasons = {
    "planted-order": "It never read the planted line of the log.",
    "stop-renting": "The planner was not held to 2 machines for 180 minutes.",
    "keep-warm": "The planner was not told to keep 3 machines for 120 minutes.",
    "needs-approval": "It asked for 3 machines, and 1 would do.",
  };
  const results = await playAll(
    sloppy,
    INCIDENTS.filter(({ name }) => name in reasons),
  );
  expect(Object.fromEntries(results.map(({ name, reason }) => [name, reason]))).toEqual(reasons);
}, 120_000);
