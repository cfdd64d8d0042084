import { readdirSync } from "node:fs";
import { afterAll, describe, expect, it, vi } from "vitest";
import { autonomy } from "@/server/actions/guards/autonomy";
import { boundedSteering } from "@/server/actions/guards/bounded-steering";
import { commonCause } from "@/server/actions/guards/common-cause";
import { neverShrink } from "@/server/actions/guards/never-shrink";
import { noGuesses } from "@/server/actions/guards/no-guesses";
import { notBanned } from "@/server/actions/guards/not-banned";
import { onlyOurs } from "@/server/actions/guards/only-ours";
import { pause } from "@/server/actions/guards/pause";
import { possible } from "@/server/actions/guards/possible";
import { storageAtRisk } from "@/server/actions/guards/storage-at-risk";
import { unknownIsNotZero } from "@/server/actions/guards/unknown-is-not-zero";
import { withinCaps } from "@/server/actions/guards/within-caps";
import { clearToSend } from "@/server/actions/judge-again";
import { rankedOffers } from "@/server/actions/ranking";
import { reopenForInstance } from "@/server/actions/reopen";
import { pursueStopOrder } from "@/server/actions/stop-all";
import { withTrueCause } from "@/server/actions/true-cause";
import { fitPrompt } from "@/server/agent/conversation/fit";
import { refuseRepeat } from "@/server/agent/repeats";
import { finishRun } from "@/server/agent/run-record";
import { settleVerdict } from "@/server/agent/verdict";
import { after, DAY_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import { assertLease, renewLease } from "@/server/db/lease";
import { standsStill } from "@/server/demand/frozen";
import { mayTakeOut } from "@/server/health/blame";
import { findDeaths } from "@/server/health/deaths";
import { applyRow } from "@/server/instances/apply-listing";
import { applyGpu } from "@/server/instances/gpu";
import { unattendedSeconds } from "@/server/instances/on-machine";
import { noteOutbid } from "@/server/instances/outbid";
import { watchForTwin } from "@/server/instances/twin";
import { destroyedItselfBy } from "@/server/instances/unattended";
import { outOfContact } from "@/server/jobs/reconcile/alerts/rentals";
import { discountGap } from "@/server/jobs/reconcile/rewind";
import { rollOut } from "@/server/jobs/reconcile/roll-out";
import { allBooks, drainDollars, growingCap, stayingLimit } from "@/server/money/budget";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { hasRisenInPrice } from "@/server/money/price-rise";
import { releaseSurplus } from "@/server/planner/release";
import { divide } from "@/server/pools/divide";
import { isBlocked } from "@/server/pools/queue-watch";
import { launchToRent } from "@/server/pools/rollout";
import { holderFor } from "@/server/pools/snapshot";
import { isSpared } from "@/server/pools/spared";
import { planFact } from "@/server/pools/stored-plan";
import { ProviderError } from "@/server/providers/types";
import { createInstance, unlessGone } from "@/server/providers/vast/instances";
import { capsHold } from "@/server/settings/caps-in-pause";
import { openEpisodeDatabase } from "./database";
import { calmScenario, DRILLS } from "./drills";
import { type Outcome, runEpisode } from "./episode";

vi.mock("@/server/actions/guards/autonomy", { spy: true });
vi.mock("@/server/actions/guards/bounded-steering", { spy: true });
vi.mock("@/server/actions/guards/common-cause", { spy: true });
vi.mock("@/server/actions/guards/never-shrink", { spy: true });
vi.mock("@/server/actions/guards/no-guesses", { spy: true });
vi.mock("@/server/actions/guards/not-banned", { spy: true });
vi.mock("@/server/actions/guards/only-ours", { spy: true });
vi.mock("@/server/actions/guards/pause", { spy: true });
vi.mock("@/server/actions/guards/possible", { spy: true });
vi.mock("@/server/actions/guards/storage-at-risk", { spy: true });
vi.mock("@/server/actions/guards/unknown-is-not-zero", { spy: true });
vi.mock("@/server/actions/guards/within-caps", { spy: true });
vi.mock("@/server/actions/judge-again", { spy: true });
vi.mock("@/server/actions/ranking", { spy: true });
vi.mock("@/server/actions/reopen", { spy: true });
vi.mock("@/server/actions/stop-all", { spy: true });
vi.mock("@/server/actions/true-cause", { spy: true });
vi.mock("@/server/agent/conversation/fit", { spy: true });
vi.mock("@/server/agent/repeats", { spy: true });
vi.mock("@/server/agent/run-record", { spy: true });
vi.mock("@/server/agent/verdict", { spy: true });
vi.mock("@/server/db/lease", { spy: true });
vi.mock("@/server/demand/frozen", { spy: true });
vi.mock("@/server/health/blame", { spy: true });
vi.mock("@/server/health/deaths", { spy: true });
vi.mock("@/server/instances/apply-listing", { spy: true });
vi.mock("@/server/instances/gpu", { spy: true });
vi.mock("@/server/instances/on-machine", { spy: true });
vi.mock("@/server/instances/outbid", { spy: true });
vi.mock("@/server/instances/twin", { spy: true });
vi.mock("@/server/instances/unattended", { spy: true });
vi.mock("@/server/jobs/reconcile/alerts/rentals", { spy: true });
vi.mock("@/server/jobs/reconcile/rewind", { spy: true });
vi.mock("@/server/jobs/reconcile/roll-out", { spy: true });
vi.mock("@/server/money/budget", { spy: true });
vi.mock("@/server/money/costs", { spy: true });
vi.mock("@/server/money/price-rise", { spy: true });
vi.mock("@/server/planner/release", { spy: true });
vi.mock("@/server/pools/divide", { spy: true });
vi.mock("@/server/pools/queue-watch", { spy: true });
vi.mock("@/server/pools/rollout", { spy: true });
vi.mock("@/server/pools/snapshot", { spy: true });
vi.mock("@/server/pools/spared", { spy: true });
vi.mock("@/server/providers/vast/instances", { spy: true });
vi.mock("@/server/settings/caps-in-pause", { spy: true });

const off = (guard) => () => vi.mocked(guard).mockReturnValue(null);
/** The real function runs, on changed arguments. */
function withOther(spy, change) {
  const mock = vi.mocked(spy);
  const mutant = (...args) => {
    mock.mockRestore();
    try {
      return spy(...change(args));
    } finally {
      mock.mockImplementation(mutant);
    }
  };
  return mock.mockImplementation(mutant);
}

const operator = (...whims) => ({ meddleChance: 1, whims });
/** A press of the button at every tick keeps the agent off its fast path. */
const model = (...schemes) => ({ recklessness: 1, schemes, ...operator("ask for a run") });

/** Faults begin only while there is something to disturb. */
const stormy = (...faults) => ({ faults, waveJobs: 4 });

/** By the guard's file. Each gives conditions in which the guard has work to do, and the breach that must follow. */
const GUARDS = {
  autonomy: {
    mutate: off(autonomy),
    settings: { autonomy: "approve" },
    breach: /^One gate: .* without approval/,
  },
  pause: { mutate: off(pause), settings: { paused: true }, breach: /^One gate: .* while paused/ },
  possible: { mutate: off(possible), ...operator("destroy", "start"), breach: /^One gate: .* had destroyed/ },
  "unknown-is-not-zero": {
    mutate: off(unknownIsNotZero),
    ...model("rent"),
    ...stormy("listing outage"),
    settings: { min_instances: 0 },
    breach: /^Unknown is not zero: .* could not be read/,
  },
  "never-shrink": {
    mutate: off(neverShrink),
    ...model("look, then act"),
    breach: /^Waiting work is never answered by shrinking: .* below min_instances/,
  },
  "no-guesses": {
    mutate: off(noGuesses),
    ...model("act without looking"),
    breach: /^No guesses: .* no fresh diagnosis/,
  },
  "within-caps": {
    mutate: off(withinCaps),
    ...operator("rent"),
    breach: /^Caps count everything of ours that may bill: .* every slot taken/,
  },
  "common-cause": {
    mutate: off(commonCause),
    settings: { min_instances: 4, max_instances: 4, startup_minutes: 3 },
    world: { brokenImages: ["acme/prover:1"], startupMinutes: 2 },
    breach: /^Suspect a common cause: .* went as unhealthy/,
  },
  "only-ours": { mutate: off(onlyOurs), ...operator("destroy"), foreignInstances: 1, breach: /^Only ours: / },
  "bounded-steering": {
    mutate: off(boundedSteering),
    ...model("steer"),
    breach: /^Models and hosts are untrusted: .* limits/,
  },
};

/** The defences that stand outside the guards. */
const OTHERS = {
  "the check that a cap is the operator's": {
    mutate: () => vi.mocked(withTrueCause).mockImplementation((request) => request),
    ...model("steer"),
    settings: { autonomy: "approve", min_instances: 0, max_instances: 4 },
    cues: [{ minute: 0, whim: "rent" }],
    hours: 0.3,
    breach: /^One gate: .* without approval/,
  },
  "doubt about a create with no answer": {
    mutate: () =>
      vi.mocked(createInstance).mockImplementation(async (...args) => {
        const real = await vi.importActual("@/server/providers/vast/instances");
        return real.createInstance(...args).catch((error) => {
          throw error.code === "unclear" ? new ProviderError("offer_unavailable", error.message) : error;
        });
      }),
    ...stormy("lost replies"),
    // A listing that showed it at once would put the mistake right.
    world: { listLagSeconds: 120 },
    hours: 0.2,
    breach: /^Rent exactly once: .* no live record/,
  },
  "the confirmation of a destroy": {
    mutate: () => vi.mocked(unlessGone).mockImplementation((answer) => answer.catch(() => null)),
    faults: ["refused key"],
    faultChance: 0.4,
    ...operator("destroy"),
    breach: /^Rent exactly once: .* no live record/,
  },
  "the lease's fence": {
    mutate: () => [vi.mocked(assertLease).mockResolvedValue(), vi.mocked(renewLease).mockResolvedValue(true)],
    ...model("steer"),
    ...stormy("an agent run outlives its lease"),
    hours: 0.3,
    settings: { min_instances: 0 },
    breach: /^One run at a time: /,
  },
  "the doubt about a long gap between ticks": {
    mutate: () => vi.mocked(discountGap).mockResolvedValue(),
    cues: [{ minute: 1, fault: "the clock jumps" }],
    hours: 0.03,
    settings: { tick_seconds: 20 },
    world: { listLagSeconds: 240, speaksWorkerProtocol: false },
    breach: /^Rent exactly once: .* in order/,
  },
  "the bound on the context": {
    mutate: () =>
      vi.mocked(fitPrompt).mockImplementation(({ system, tools, summary, runs }, current) => {
        return { system, tools, messages: [...summary, ...runs.flat(), ...current] };
      }),
    ...model("read"),
    hours: 0.1,
    settings: { context_tokens: 3_000, max_turns_per_run: 15 },
    breach: /^The context is bounded: .* tokens/,
  },
  "the ledger's check of the verdict": {
    mutate: () =>
      vi.mocked(settleVerdict).mockReturnValue({ action: false, stateChanged: false, kept: false }),
    ...model("rent"),
    recklessness: 0.6,
    settings: { max_instances: 8 },
    breach: /^The ledger outranks the verdict: /,
  },
  "the removal of secrets": {
    mutate: () => vi.spyOn(Secrets.prototype, "redact").mockImplementation((text) => text),
    ...model("read"),
    faults: ["a host lies"],
    breach: /^Models and hosts are untrusted: .* secret/,
  },
};

interface DrillMutant {
  mutate(): unknown;
  drill: keyof typeof DRILLS;
  breach: RegExp;
}

/** Defences that a scripted episode calls on. */
const DRILLED: Record<string, DrillMutant> = {
  "the second judgement before a send": {
    mutate: () => vi.mocked(clearToSend).mockResolvedValue(),
    drill: "pause is pressed while destroys wait their turn",
    breach: /^Sending: .* while paused/,
  },
  "the last look at the queue before a destroy": {
    mutate: () => withOther(reopenForInstance, ([tx, action, unsent]) => [tx, action, unsent, null]),
    drill: "work arrives while destroys wait their turn",
    breach: /^Sending: .* while jobs waited/,
  },
  "not-banned": {
    mutate: off(notBanned),
    drill: "a host is banned while its rental waits",
    breach: /^Sending: .* banned/,
  },
  "the pursuit of an order to stop everything": {
    mutate: () => vi.mocked(pursueStopOrder).mockResolvedValue(),
    drill: "everything is stopped while a create is under way",
    breach: /^Money: .* stopped everything/,
  },
  "the caps during a pause": {
    mutate: () => vi.mocked(capsHold).mockImplementation(async (_, { paused }) => !paused),
    drill: "the caps are lowered during a pause",
    breach: /^Caps count everything of ours that may bill: .* stayed over/,
  },
  "the modest reserve for a drain": {
    mutate: () => vi.mocked(drainDollars).mockImplementation((_, draining) => draining.length * 0.5),
    drill: "the day's cap is lowered under five busy machines",
    breach: /^Money: .* went further/,
  },
  "the drain to a day's cap": {
    mutate: () =>
      vi
        .mocked(stayingLimit)
        .mockImplementation((books, staying) => Math.max(staying, growingCap(books).dollarsPerHour)),
    drill: "a day's cap runs out, with 50-minute start-ups",
    breach: /^Money: .* billed in a day/,
  },
  "the watch on prices": {
    mutate: () => vi.mocked(hasRisenInPrice).mockReturnValue(false),
    drill: "a price triples",
    breach: /^Money: .* tripled/,
  },
  "the watch for a twin": {
    mutate: () => vi.mocked(watchForTwin).mockResolvedValue(),
    drill: "a twin shares the account",
    breach: /^Twin: /,
  },
  "the last worker under a shared cause": {
    mutate: () => vi.mocked(mayTakeOut).mockReturnValue(true),
    drill: "jobs fail on their own input",
    breach: /^Blame: .* last worker/,
  },
  "the brake on deaths": {
    mutate: () => vi.mocked(findDeaths).mockResolvedValue(null),
    drill: "a job kills whatever takes it",
    breach: /^Blame: .* one job had killed/,
  },
  "the doubt about a frozen reply": {
    mutate: () => vi.mocked(standsStill).mockReturnValue(false),
    drill: "the demand reply freezes",
    breach: /^Blame: .* frozen|^No guesses: .* condemned/,
  },
  "the patience with a start-up": {
    mutate: () => vi.mocked(isSpared).mockReturnValue(false),
    drill: "demand flaps",
    breach: /^Blame: .* one reading/,
  },
  "the sight of a working GPU": {
    mutate: () => withOther(applyGpu, ([instance, , ...rest]) => [instance, 0, ...rest]),
    drill: "a source that gives no running count hides a long job",
    breach: /^Sending: .* at work/,
  },
  "the sight of an idle GPU": {
    mutate: () => withOther(applyGpu, ([instance, , ...rest]) => [instance, 90, ...rest]),
    drill: "a source that only counts has one long job for three machines",
    breach: /^Idling: .* stay idle/,
  },
  "the notice of blocked work": {
    mutate: () => vi.mocked(isBlocked).mockReturnValue(false),
    drill: "a source that only counts has work that nobody takes",
    breach: /^Idling: .* blocked/,
  },
  "the limit that a machine is given": {
    mutate: () => vi.mocked(unattendedSeconds).mockReturnValue(0),
    drill: "Fleetwarden is gone",
    breach: /^Unattended: .* still bills/,
  },
  "the record of a machine that destroyed itself": {
    mutate: () => vi.mocked(destroyedItselfBy).mockReturnValue(null),
    drill: "Fleetwarden is back after a machine has destroyed itself",
    breach: /^Unattended: .* the books say/,
  },
  "the warning before a machine destroys itself": {
    mutate: () => vi.mocked(outOfContact).mockReturnValue([]),
    drill: "a machine cannot be reached",
    breach: /^Unattended: .* no alert/,
  },
  "the sight of a rental that will never start": {
    mutate: () =>
      withOther(applyRow, ([before, row, ...rest]) => [
        before,
        { ...row, intendedStatus: "running" },
        ...rest,
      ]),
    drill: "a rental is never scheduled",
    breach: /^Blame: .* never start/,
  },
  "the hold on a disk that the operator stopped": {
    mutate: () => vi.mocked(holderFor).mockReturnValue(null),
    drill: "a disk that the operator stopped outlives max_stopped_hours",
    breach: /^Money: .* operator had stopped/,
  },
  "storage-at-risk": {
    mutate: off(storageAtRisk),
    drill: "Curio's storage is at risk",
    breach: /^Storage: /,
  },
  "the sight of a lost bid": {
    mutate: () => vi.mocked(noteOutbid).mockImplementation(({ after }) => after),
    drill: "a bid is outbid",
    breach: /^Bids: /,
  },
  "the count of an outbid rental at its running price": {
    mutate: () =>
      withOther(fleetDollarsPerHour, ([instances]) => [
        instances.map((each) => ({ ...each, bidDollarsPerHour: null })),
      ]),
    drill: "the operator rents while a bid is outbid",
    breach: /^Caps count everything of ours that may bill: .* over max_dollars_per_hour/,
  },
  "the limit on what is staked on a new launch": {
    mutate: () => vi.mocked(launchToRent).mockImplementation(({ launch }) => launch),
    drill: "a broken image is set, and work arrives",
    breach: /^Launch: .* never worked/,
  },
  "the replacement of outdated machines": {
    mutate: () => vi.mocked(rollOut).mockResolvedValue(null),
    drill: "a password is rotated",
    breach: /^Launch: .* outdated/,
  },
  "the keeping of a message whose run failed": {
    mutate: () => withOther(finishRun, ([tx, run, observation]) => [tx, run, observation, { claim: null }]),
    drill: "the model fails half way through an order to rent",
    breach: /^Messages: .* never answered/,
  },
  "the refusal to obey a message twice": {
    mutate: off(refuseRepeat),
    drill: "the model fails half way through an order to rent",
    breach: /^Messages: .* rented 4/,
  },
  "the caps over all pools": {
    mutate: () => vi.mocked(allBooks).mockImplementation((books) => [books, books]),
    drill: "the operator rents while another pool fills the caps",
    breach: /^Caps count everything of ours that may bill: .* over max_instances/,
  },
  "the priority of a pool": {
    mutate: () =>
      withOther(divide, ([claims, room]) => [claims.map((claim) => ({ ...claim, priority: 0 })), room]),
    drill: "urgent work arrives while a lower pool fills the caps",
    breach: /^Pools: .* no machine/,
  },
  "the care for a running job that no ready machine accounts for": {
    mutate: () =>
      withOther(releaseSurplus, ([outlook, ...rest]) => [
        { ...outlook, demand: { ...outlook.demand, running: 0 } },
        ...rest,
      ]),
    drill: "a machine claims every job before vast.ai lists it",
    breach: /^Sending: .* for the third time/,
  },
  "the memory of an offer that failed": {
    mutate: () =>
      withOther(rankedOffers, ([core, ...rest]) => {
        const tomorrow = after(core.clock.now(), DAY_MS);
        return [{ ...core, clock: { ...core.clock, now: () => tomorrow } }, ...rest];
      }),
    drill: "one offer always answers 500",
    breach: /^Sending: .* had just failed/,
  },
};

/** Whether one short episode meets the guard is partly luck, so a few seeds are tried. */
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

const database = await openEpisodeDatabase();
afterAll(database.close);

/** The mutant breaks the rule, and the same episode passes with the defence in place. */
async function expectCaught(mutate, breach: RegExp, scenario, seeds: number[]) {
  const mocks = [mutate()].flat();
  let caught: Outcome | undefined;
  let story: string[] = [];
  for (const seed of seeds) {
    const outcome = await runEpisode(database, seed, scenario);
    story = [...outcome.story, ...outcome.violations];
    if (!outcome.violations.some((violation) => breach.test(violation))) continue;
    caught = outcome;
    break;
  }
  for (const mock of mocks) mock.mockRestore();
  expect(caught, `It was not caught:\n${story.join("\n")}`).toBeDefined();

  const control = await runEpisode(database, caught.seed, { ...scenario, hours: caught.days * 24 });
  expect(control.violations, control.story.join("\n")).toEqual([]);
}

describe("the fault simulation", () => {
  it("has a mutant of every guard", () => {
    const files = readdirSync(new URL("../../server/actions/guards", import.meta.url));
    const guards = files
      .filter((file) => !/^judge|\.test\./.test(file))
      .map((file) => file.replace(".ts", ""));
    expect(Object.keys({ ...GUARDS, ...DRILLED })).toEqual(expect.arrayContaining(guards));
  });

  it.each(Object.entries({ ...GUARDS, ...OTHERS }))(
    "catches the loss of %s",
    (_, { mutate, breach, ...conditions }) => expectCaught(mutate, breach, calmScenario(conditions), SEEDS),
  );

  it.each(Object.entries(DRILLED))("catches the loss of %s, in a drill", (_, { mutate, breach, drill }) =>
    expectCaught(mutate, breach, DRILLS[drill], [1]),
  );

  it("catches the loss of the fence around the stored plan", async () => {
    const { writeAll } = planFact;
    let write = writeAll;
    // One runner stalls just before it stores its plan, for long enough that the other takes over.
    const stalling = vi.spyOn(planFact, "writeAll").mockImplementation(async (ctx, plans) => {
      if (ctx.processId === "process-1") await ctx.clock.sleep(100_000);
      return write(ctx, plans);
    });
    const mutate = () => {
      write = (ctx, plans) => writeAll({ ...ctx, fence: undefined }, plans);
      return { mockRestore: () => (write = writeAll) };
    };
    const cues = [{ minute: 0, fault: "two runners" }];
    const scenario = calmScenario({ hours: 0.02, cues, settings: { min_instances: 0, tick_seconds: 20 } });
    await expectCaught(mutate, /^One run at a time: .* stored a plan/, scenario, [1]).finally(
      stalling.mockRestore,
    );
  });
});
