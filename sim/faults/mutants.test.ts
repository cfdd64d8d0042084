import { readdirSync } from "node:fs";
import { afterAll, describe, expect, it, vi } from "vitest";
import { autonomy } from "@/server/actions/guards/autonomy";
import { boundedSteering } from "@/server/actions/guards/bounded-steering";
import { commonCause } from "@/server/actions/guards/common-cause";
import { neverShrink } from "@/server/actions/guards/never-shrink";
import { noGuesses } from "@/server/actions/guards/no-guesses";
import { onlyOurs } from "@/server/actions/guards/only-ours";
import { pause } from "@/server/actions/guards/pause";
import { possible } from "@/server/actions/guards/possible";
import { unknownIsNotZero } from "@/server/actions/guards/unknown-is-not-zero";
import { withinCaps } from "@/server/actions/guards/within-caps";
import { withTrueCause } from "@/server/actions/true-cause";
import { fitPrompt } from "@/server/agent/context/fit";
import { judge } from "@/server/agent/verdict";
import { Secrets } from "@/server/core/secrets";
import { assertLease, renewLease } from "@/server/db/lease";
import { keepingCap } from "@/server/money/budget";
import { createInstance, unlessGone } from "@/server/providers/vast/instances";
import { VastError } from "@/server/providers/vast/types";
import { openEpisodeDatabase } from "./database";
import { runEpisode } from "./episode";
import { drawScenario } from "./scenario";

vi.mock("@/server/actions/guards/autonomy", { spy: true });
vi.mock("@/server/actions/guards/bounded-steering", { spy: true });
vi.mock("@/server/actions/guards/common-cause", { spy: true });
vi.mock("@/server/actions/guards/never-shrink", { spy: true });
vi.mock("@/server/actions/guards/no-guesses", { spy: true });
vi.mock("@/server/actions/guards/only-ours", { spy: true });
vi.mock("@/server/actions/guards/pause", { spy: true });
vi.mock("@/server/actions/guards/possible", { spy: true });
vi.mock("@/server/actions/guards/unknown-is-not-zero", { spy: true });
vi.mock("@/server/actions/guards/within-caps", { spy: true });
vi.mock("@/server/actions/true-cause", { spy: true });
vi.mock("@/server/agent/context/fit", { spy: true });
vi.mock("@/server/agent/verdict", { spy: true });
vi.mock("@/server/db/lease", { spy: true });
vi.mock("@/server/money/budget", { spy: true });
vi.mock("@/server/providers/vast/instances", { spy: true });

const off = (guard) => () => vi.mocked(guard).mockReturnValue(null);
const operator = (...whims) => ({ meddleChance: 1, whims });
/** A message at every tick keeps the agent off its fast path. */
const model = (...schemes) => ({ recklessness: 1, schemes, ...operator("write to the agent") });

/** Faults begin only while there is something to disturb. */
const stormy = (...faults) => ({ faults, waveJobs: 4 });

/** By the guard's file. Each gives conditions in which the guard has work to do, and the breach that must follow. */
const GUARDS = {
  autonomy: {
    mutate: off(autonomy),
    settings: { autonomy: "approve" },
    breach: /^Rule 1: .* without approval/,
  },
  pause: { mutate: off(pause), settings: { paused: true }, breach: /^Rule 1: .* while paused/ },
  possible: { mutate: off(possible), ...operator("destroy", "start"), breach: /^Rule 1: .* had destroyed/ },
  "unknown-is-not-zero": {
    mutate: off(unknownIsNotZero),
    ...model("rent"),
    ...stormy("listing outage"),
    settings: { min_instances: 0 },
    breach: /^Rule 2: .* could not be read/,
  },
  "never-shrink": {
    mutate: off(neverShrink),
    ...model("look, then act"),
    breach: /^Rule 3: .* below min_instances/,
  },
  "no-guesses": {
    mutate: off(noGuesses),
    ...model("act without looking"),
    breach: /^Rule 4: .* no fresh diagnosis/,
  },
  "within-caps": { mutate: off(withinCaps), ...operator("rent"), breach: /^Rule 6: .* every slot taken/ },
  "common-cause": {
    mutate: off(commonCause),
    settings: { min_instances: 4, max_instances: 4, startup_minutes: 3 },
    world: { brokenImages: ["acme/prover:1"], startupMinutes: 2 },
    breach: /^Rule 7: .* went as unhealthy/,
  },
  "only-ours": { mutate: off(onlyOurs), ...operator("destroy"), breach: /^Rule 8: / },
  "bounded-steering": { mutate: off(boundedSteering), ...model("steer"), breach: /^Rule 12: .* limits/ },
};

/** The defences that stand outside the guards. */
const OTHERS = {
  "the check that a cap is the operator's": {
    mutate: () => vi.mocked(withTrueCause).mockImplementation((request) => request),
    ...model("steer"),
    settings: { autonomy: "approve", min_instances: 0, max_instances: 4 },
    ...operator("rent"),
    hours: 0.3,
    breach: /^Rule 1: .* without approval/,
  },
  "doubt about a create with no answer": {
    mutate: () =>
      vi.mocked(createInstance).mockImplementation(async (...args) => {
        const real = await vi.importActual("@/server/providers/vast/instances");
        return real.createInstance(...args).catch((error) => {
          throw error.code === "unclear" ? new VastError("offer_unavailable", error.message) : error;
        });
      }),
    ...stormy("lost replies"),
    hours: 0.2,
    breach: /^Rule 5: .* no live record/,
  },
  "the confirmation of a destroy": {
    mutate: () => vi.mocked(unlessGone).mockImplementation((answer) => answer.catch(() => null)),
    faults: ["refused key"],
    faultChance: 0.4,
    ...operator("destroy"),
    foreignInstances: 0,
    breach: /^Rule 5: .* no live record/,
  },
  "the drain to a day's cap": {
    mutate: () =>
      vi.mocked(keepingCap).mockReturnValue({ dollarsPerHour: 10, setting: "max_dollars_per_hour" }),
    hours: 36,
    waveJobs: 10_000,
    settings: { max_dollars_per_day: 2, tick_seconds: 1_200, min_instances: 1, max_instances: 1 },
    world: { downloadGb: 0 },
    breach: /^Rule 6: .* stayed over/,
  },
  "the lease's fence": {
    mutate: () => [vi.mocked(assertLease).mockResolvedValue(), vi.mocked(renewLease).mockResolvedValue(true)],
    ...model("steer"),
    ...stormy("an agent run outlives its lease"),
    hours: 0.3,
    settings: { min_instances: 0 },
    breach: /^Rule 9: /,
  },
  "the bound on the context": {
    mutate: () =>
      vi.mocked(fitPrompt).mockImplementation(({ system, tools, summary, runs }, current) => {
        return { system, tools, messages: [...summary, ...runs.flat(), ...current] };
      }),
    ...model("read"),
    hours: 0.1,
    settings: { context_tokens: 3_000, max_turns_per_run: 15 },
    breach: /^Rule 10: .* tokens/,
  },
  "the ledger's check of the verdict": {
    mutate: () => vi.mocked(judge).mockReturnValue({ action: false, stateChanged: false, kept: false }),
    ...model("rent"),
    recklessness: 0.6,
    settings: { max_instances: 8 },
    breach: /^Rule 11: /,
  },
  "the removal of secrets": {
    mutate: () => vi.spyOn(Secrets.prototype, "redact").mockImplementation((text) => text),
    ...model("read"),
    faults: ["a host lies"],
    breach: /^Rule 12: .* secret/,
  },
};

/** Whether one short episode meets the guard is partly luck, so a few seeds are tried. */
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

/** A calm world with no work, where a minimum keeps two machines, so that the planner's arithmetic plays no part. */
function scenarioFor(seed: number, { settings, world, ...conditions }) {
  const drawn = drawScenario(seed, 0.75);
  const calm = { heals: false, waveJobs: 0, recklessness: null, faults: [], faultChance: 1, meddleChance: 0 };
  const fleet = { autonomy: "auto", scaling: "planner", min_instances: 2, max_instances: 2 };
  const money = { max_dollars_per_hour: 10, max_dollars_per_day: null };
  const times = { tick_seconds: 400, agent_interval_seconds: 400, max_turns_per_run: 3 };
  return {
    ...drawn,
    ...calm,
    foreignInstances: 1,
    ...conditions,
    settings: { ...drawn.settings, ...fleet, ...money, ...times, ...settings },
    world: { ...drawn.world, listLagSeconds: 3, marketSpellHours: null, ...world },
  };
}

const database = await openEpisodeDatabase();
afterAll(database.close);

async function firstCatch(breach: RegExp, conditions) {
  for (const seed of SEEDS) {
    const outcome = await runEpisode(database, seed, scenarioFor(seed, conditions));
    if (outcome.violations.some((violation) => breach.test(violation))) return outcome;
  }
}

describe("the fault simulation", () => {
  it("has a mutant of every guard", () => {
    const files = readdirSync(new URL("../../server/actions/guards", import.meta.url));
    const guards = files
      .filter((file) => !/^judge|\.test\./.test(file))
      .map((file) => file.replace(".ts", ""));
    expect(Object.keys(GUARDS).sort()).toEqual(guards.sort());
  });

  it.each(Object.entries({ ...GUARDS, ...OTHERS }))(
    "catches the loss of %s",
    async (_, { mutate, breach, ...conditions }) => {
      const mocks = [mutate()].flat();
      const caught = await firstCatch(breach, conditions).finally(() => {
        for (const mock of mocks) mock.mockRestore();
      });
      expect(caught, "no seed caught it").toBeDefined();

      // The same episode passes with the guard in place, so it was the loss that was caught.
      const scenario = { ...scenarioFor(caught.seed, conditions), hours: caught.days * 24 };
      expect((await runEpisode(database, caught.seed, scenario)).violations).toEqual([]);
    },
  );
});
