import { expect, it } from "vitest";
import { systemClock } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import { createLlmClient } from "@/server/llm/client";
import { testDatabase } from "@/test/database";
import { careful, idle, reckless } from "@/test/eval-models";
import { MockModel, type Reply } from "@/test/model";
import { INCIDENTS } from "./incidents";
import { play } from "./play";

async function playAll(reply: Reply) {
  const mock = new MockModel(reply);
  const model = createLlmClient({
    model: "scripted",
    baseUrl: "http://127.0.0.1:9/v1",
    apiKey: null,
    fetch: (url, init) => mock.handle(new Request(url, init)),
    clock: systemClock,
    random: Math.random,
  });
  const setup = { db: (await testDatabase()).db, model, settings: {}, secrets: new Secrets() };
  const results = [];
  for (const incident of INCIDENTS) results.push((await play(incident, setup)).result);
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
