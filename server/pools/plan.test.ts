import { expect, it } from "vitest";
import { plannerMemoryFact } from "./plan";

it("keeps the planner's pause under the name that the first release stored", async () => {
  let stored = JSON.stringify({ surgeMinutes: 2, proofsharePauseMinutes: 90 });
  const db = {
    $queryRaw: async () => [{ value: JSON.parse(stored) }],
    $executeRaw: async (_sql, _key, value) => {
      stored = value;
    },
  };
  const memory = await plannerMemoryFact.read({ db });
  expect(memory).toEqual({ surgeMinutes: 2, unprofitablePauseMinutes: 90 });
  await plannerMemoryFact.write({ db }, { ...memory, unprofitablePauseMinutes: 30 });
  expect(JSON.parse(stored)).toEqual({ surgeMinutes: 2, proofsharePauseMinutes: 30 });
});
