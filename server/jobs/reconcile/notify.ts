import { sweepApprovals } from "@/server/actions/approvals";
import type { Refusal } from "@/server/actions/types";
import { type AlertInput, ofPool, syncAlerts } from "@/server/alerts/raise";
import { MINUTE_MS } from "@/server/core/clock";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { NOT_GONE } from "@/server/db/instance-state";
import { transaction } from "@/server/db/transaction";
import type { Instance } from "@/server/db/types";
import { demandFlags } from "@/server/demand/flags";
import { type PoolSample, recordDemandSamples } from "@/server/demand/history";
import { isOnItsWay } from "@/server/health/deadlines";
import { nameOf } from "@/server/instances/lookup";
import { twinRentals } from "@/server/instances/twin";
import { searchFact } from "@/server/market/offers";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { runwayOf } from "@/server/money/runway";
import { capsHold } from "@/server/settings/caps-in-pause";
import { raiseTrigger } from "@/server/triggers/raise";
import { sinceFact } from "./alerts/conditions";
import { curioAlerts } from "./alerts/curio";
import { fleetAlerts } from "./alerts/fleet";
import { accountAlerts, moneyAlerts } from "./alerts/money";
import { queueAlerts, staleListing } from "./alerts/queue";
import type { Account, Standing } from "./alerts/standing";
import { tunnelAlerts } from "./alerts/tunnels";
import type { FleetScaling, Scaling } from "./scale";
import type { PoolTick } from "./tick";
import { whyDropped } from "./withdraw";

/** The alerts whose start is also news to the agent. */
const WAKES_THE_AGENT = ["workers_dead", "cap_reached", "common_cause", "brake", "blocked"];

/** A pool at the end of its tick. `heldUp` is the refusal that holds up its rollout. */
export type Outcome = Scaling & { heldUp: Refusal | null };

/** All that a tick has to store about one pool. */
interface Report {
  sample: PoolSample;
  /** It has no queue, so its sample would only mark the fleet's history as stale. */
  isUnused: boolean;
  alerts: AlertInput[];
  /** The events that are new to the agent. */
  events: { key: string; detail: string }[];
  /** Since when each condition has held. */
  since: Record<string, number>;
}

/** Records the demand history, updates the alerts and wakes the agent for new events. `first` is the pool `default`. */
export async function notify(
  first: PoolTick,
  outcomes: readonly Outcome[],
  books: FleetScaling["books"],
): Promise<void> {
  const { ctx, settings, picture } = first;
  const ticks = outcomes.map(({ tick }) => tick);
  const pools = ticks.map((tick) => tick.picture.pool);
  const fleet: Instance[] = [];
  for (const tick of ticks) fleet.push(...(await tick.instances()));
  const staying = new Set(fleet.flatMap(({ id, state }) => (state === "destroying" ? [] : id)));
  const approvals = await sweepApprovals(ctx, staying, (proposal) => {
    const outcome = outcomes.find(({ tick }) => tick.picture.pool.name === proposal.pool);
    return outcome ? whyDropped(proposal, outcome) : null;
  });

  const unmanaged = await ctx.db.instance.findMany({ where: { managed: false, state: NOT_GONE } });
  const account: Account = {
    tick: first,
    books,
    instances: fleet,
    canDrain: ticks.some((tick) => tick.reading && tick.picture.instances.length > 0),
    runway: runwayOf(picture.credit.dollars, [...fleet, ...unmanaged], settings),
    capsHold: await capsHold(ctx, settings),
    twinRentals: await twinRentals(ctx),
  };
  const sinceOf = await sinceFact.readAll(ctx, pools);
  const searchOf = await searchFact.readAll(ctx, pools);
  const reports = outcomes.map((outcome) => {
    const { name } = outcome.tick.picture.pool;
    const own = {
      instances: fleet.filter(({ pool }) => pool === name),
      approvals: approvals.filter(({ pool }) => pool === name),
      search: searchOf(name),
    };
    return report(outcome, own, sinceOf(name), account);
  });

  await transaction(ctx, async (tx) => {
    await recordDemandSamples(
      tx,
      reports.flatMap(({ sample, isUnused }) => (isUnused ? [] : sample)),
    );
    await syncAlerts(
      tx,
      "reconcile",
      reports.flatMap(({ alerts }) => alerts),
    );
    for (const event of reports.flatMap(({ events }) => events))
      await raiseTrigger(tx, { kind: "event", ...event });
    const tracked = reports.filter(
      ({ sample, since }) => Object.keys({ ...since, ...sinceOf(sample.pool) }).length > 0,
    );
    await sinceFact.writeAll(
      tx,
      tracked.map(({ sample, since }) => [sample.pool, since]),
    );
  });
}

function report(
  scaling: Outcome,
  own: Pick<Standing, "instances" | "approvals" | "search">,
  before: Report["since"],
  account: Account,
): Report {
  const { tick, rollout, heldUp } = scaling;
  const { settings, picture, now } = tick;
  const pool = picture.pool.name;
  const runningInstances = own.instances.filter(({ state }) => state === "running").length;
  const starting = own.instances.filter((each) => isOnItsWay(each, settings, now));
  const since: Report["since"] = {};
  const standing: Standing = {
    ...own,
    tick,
    scaling,
    starting,
    flags: demandFlags(picture.demand, runningInstances),
    rollout: { ...rollout, heldUp },
    capsHold: account.capsHold,
    heldBefore: (key) => key in before,
    minutesHeld(key, holds) {
      if (!holds) return -1;
      since[key] = Math.min(before[key] ?? Number.POSITIVE_INFINITY, now.getTime());
      return (now.getTime() - since[key]) / MINUTE_MS;
    },
  };
  const several = account.books !== null;
  // An installation that keeps all of its work in other pools need not give the pool `default` a queue.
  const isUnused =
    several &&
    pool === DEFAULT_POOL &&
    settings.worker_image === null &&
    picture.demand.stale &&
    own.instances.length === 0;
  const alerts = (isUnused ? [] : [queueAlerts, fleetAlerts, tunnelAlerts, curioAlerts, moneyAlerts])
    .flatMap((each) => each(standing))
    .map((alert) => ofPool(alert, pool, several));
  if (pool === DEFAULT_POOL) alerts.push(...staleListing(account), ...accountAlerts(account));

  const fleet = {
    runningInstances,
    startingInstances: starting.length,
    dollarsPerHour: fleetDollarsPerHour(own.instances),
  };
  return {
    sample: { pool, status: picture.demand, fleet },
    isUnused,
    alerts,
    events: newEvents(standing, alerts),
    since,
  };
}

function newEvents(
  { tick: { picture }, minutesHeld, heldBefore }: Standing,
  alerts: readonly AlertInput[],
): Report["events"] {
  const failed = picture.instances.filter(({ id }) => picture.findings.get(id)?.finding === "failed");
  const events = [
    ...alerts
      .filter(({ kind }) => WAKES_THE_AGENT.includes(kind))
      .map(({ key, title }) => ({ key, detail: title })),
    // A diagnosis that the agent asked for is no news to it.
    ...failed.map((each) => ({
      key: `failed:${each.vastId}`,
      detail:
        picture.findings.get(each.id)?.requestedBy === "agent"
          ? null
          : `A diagnosis found that ${nameOf(each)} has failed.`,
    })),
  ];
  return events.flatMap(({ key, detail }) => {
    minutesHeld(`event:${key}`, true);
    return detail && !heldBefore(`event:${key}`) ? { key, detail } : [];
  });
}
