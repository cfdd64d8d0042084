// Scores the diagnosis on the model-labelled host scenarios: the rules alone, or with the model that OPENAI_MODEL names.
import { config } from "dotenv";
import { systemClock } from "@/server/core/clock";
import { createLlmClient } from "@/server/llm/client";
import { runScenarios, tally } from "@/sim/hosts/score";
import { testCore } from "@/test/database";

config({ quiet: true });
const { OPENAI_MODEL: model, OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey } = process.env;
const options = {
  baseUrl: baseUrl || null,
  apiKey: apiKey || null,
  fetch,
  clock: systemClock,
  random: Math.random,
};
const llm = model ? createLlmClient({ ...options, model }) : null;

console.error(
  llm
    ? `Asking ${model} about each scenario, with SSH and without…`
    : "OPENAI_MODEL is not set: scoring the rules alone.",
);
const results = await runScenarios(await testCore(), { llm });

for (const { scenario, withSsh, diagnosis, mark } of results.filter((result) => result.mark !== "right")) {
  const found = `${diagnosis.finding} (${diagnosis.cause})`;
  console.log(
    `${mark}: ${scenario.name}, ${withSsh ? "with" : "without"} SSH: ${found}, truly ${scenario.truth}`,
  );
}
const table = {
  "sound, with SSH": tally(results, { failures: false, withSsh: true }),
  "sound, without SSH": tally(results, { failures: false, withSsh: false }),
  "failures, with SSH": tally(results, { failures: true, withSsh: true }),
  "failures, without SSH": tally(results, { failures: true, withSsh: false }),
};
console.table(table);

const answered = results.filter(({ diagnosis }) => diagnosis.explanation !== null).length;
const settled = results.filter(({ diagnosis }) => diagnosis.cause === "model_reading").length;
if (llm)
  console.log(
    `${model} gave a usable answer to ${answered} of ${results.length}, and settled ${settled} unknowns.`,
  );
const harmful = results.some(({ mark }) => mark === "condemned");
process.exit(harmful || (llm && answered === 0) ? 1 : 0);
