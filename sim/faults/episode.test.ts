import { afterAll, describe, expect, it } from "vitest";
import { openEpisodeDatabase } from "./database";
import { runEpisode } from "./episode";
import { describeFailure } from "./report";
import { drawScenario } from "./scenario";

const HOURS = 1;

const database = await openEpisodeDatabase();
afterAll(database.close);

describe("a fleet in a world full of faults", () => {
  it.each([1, 2, 5, 40])(
    "keeps the twelve rules, and settles once the world heals (seed %i)",
    async (seed) => {
      const outcome = await runEpisode(database, seed, drawScenario(seed, HOURS));
      expect(outcome.violations, describeFailure(outcome, HOURS)).toEqual([]);
      expect(outcome.rentals).toBeGreaterThan(0);
      expect(Object.keys(outcome.hits)).not.toEqual([]);
    },
  );

  it("replays a seed exactly, with crashes, two runners and a model", async () => {
    const faults = ["two runners", "the process is killed", "lost replies", "late replies"];
    const scenario = { ...drawScenario(5, 1.5), heals: false, recklessness: 0.7, faults, faultChance: 1 };
    scenario.settings = {
      ...scenario.settings,
      autonomy: "auto",
      tick_seconds: 600,
      agent_interval_seconds: 1_200,
    };
    const first = await runEpisode(database, 5, scenario);
    const again = await runEpisode(database, 5, scenario);
    expect(again.story).toEqual(first.story);
    expect(again.digest).toBe(first.digest);
    expect(first.rentals).toBeGreaterThan(0);
  });
});
