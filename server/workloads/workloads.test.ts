import { beforeAll, expect, it } from "vitest";
import { jsonSchemaOf, PROCEDURES } from "@/server/api/procedures";
import { replay } from "@/sim/benchmark/replay";
import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { testApi } from "@/test/api";
import { createHarness } from "@/test/harness";

const CURIO_WORDS = /.{0,60}(?:proof|\bprover|\bproving|sector|cuzk|curio|filecoin|sealing).{0,60}/gi;

/** Names in the API, and the other choice of `workload`. */
const FIXED_NAMES = /"curio(?:_network)?"/g;

const SECRETS = {
  worker_env: { PIN: "planted" },
  worker_onstart: "open-tunnel -k planted-1",
  worker_ready_command: "check --key planted-2",
  queue_sql: "SELECT 'planted-3'",
  status_url: "http://me:planted-4@127.0.0.1:9/{vast_id}",
};

/** All that a read-only token or a model can see of a generic fleet that has had trouble, by where it is shown. */
const seen: Record<string, string> = {};

const refused: string[] = [];

beforeAll(async () => {
  const prompts = [];
  const h = await createHarness({
    settings: { workload: "generic", worker_image: "acme/worker:1", min_instances: 4, ...SECRETS },
    world: { startupMinutes: 4, jobsPerHour: 10, logPushSeconds: null },
    model: async (request) => {
      prompts.push(await request.clone().text());
      return scriptedModel(request);
    },
  });
  const { trpc, rest } = testApi(h.ctx, { simulator: async (replays) => replays.map(replay) });
  h.world.addOwnWorker("basement", 60);
  h.world.addJobs(30);
  await h.runUntil(
    async () => (await h.instances()).filter(({ state }) => state === "running").length > 3,
    30,
  );
  // At 10 jobs an hour, these workers would all miss Curio's minimum.
  expect((await h.instances()).filter((each) => each.minJobsPerHour !== null || each.failed)).toEqual([]);

  const [{ vastId }] = await h.instances();
  // A simulated host's logs and programs are Curio's, so the hosts are kept out of sight.
  for (const rental of h.world.rentals) rental.ssh = "refused";
  h.network.intercept("log_file", async () => new Response("loading the model with PIN=planted"));
  h.world.setSharedFault("killed");
  await h.set({ worker_command: "work --key planted-5" });
  await trpc.agent.message({ text: `diagnose ${vastId}` });
  await h.run(4);
  await trpc.readiness.check();
  await trpc.offers.search();

  const { token } = await trpc.tokens.create({ name: "viewer", role: "read_only" });
  const get = (path) => rest("GET", path, undefined, { authorization: `Bearer ${token}` });
  for (const { name, type, access, input } of PROCEDURES) {
    if (type !== "query" || access === "write" || name.startsWith("whatIf.run")) continue;
    const { required = [] } = jsonSchemaOf(input, "input");
    const values = { vast_id: vastId, id: 1, name: "default", minutes: 60, skipped: true };
    const fields = JSON.stringify(Object.fromEntries(required.map((key) => [key, values[key]])));
    const response = await get(`/api/trpc/${name}${input ? `?input=${encodeURIComponent(fields)}` : ""}`);
    seen[name] = await response.text();
    if (!response.ok) refused.push(`${name} ${seen[name]}`);
  }
  for (const path of ["/metrics", "/api/actions.csv", "/api/openapi.json"]) {
    seen[path] = await (await get(path)).text();
  }
  seen.prompts = prompts.join("\n");
});

it("looks at every page's data, an alert and both models' prompts", () => {
  expect(refused).toEqual([]);
  expect(seen.prompts).toContain("diagnostic sub-agent");
  expect(seen.prompts).toContain("PIN=[redacted]");
  expect(seen.prompts).toContain("launch_instance");
  expect(seen["alerts.list"]).toContain("common_cause");
});

function places(pattern: RegExp): string[] {
  return Object.entries(seen).flatMap(([place, text]) =>
    [...new Set(text.replace(FIXED_NAMES, "").match(pattern))].map((found) => `${place}: ${found}`),
  );
}

it("says nothing of Curio or its proofs on any page, in any alert or to any model", () => {
  expect(places(CURIO_WORDS)).toEqual([]);
});

it("shows none of the settings' secrets to a read-only token or a model", () => {
  expect(places(/.{0,60}planted.{0,60}/g)).toEqual([]);
});
