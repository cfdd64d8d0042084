import { sweepApprovals } from "@/server/actions/approvals";
import { syncAlerts } from "@/server/alerts/raise";
import { MINUTE_MS } from "@/server/core/clock";
import { NOT_GONE } from "@/server/db/instance-state";
import { transaction } from "@/server/db/transaction";
import { demandFlags } from "@/server/demand/flags";
import { recordDemandSample } from "@/server/demand/history";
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
import { moneyAlerts } from "./alerts/money";
import { queueAlerts } from "./alerts/queue";
import type { AlertSettings, Standing } from "./alerts/standing";
import { tunnelAlerts } from "./alerts/tunnels";
import type { Scaling } from "./scale";
import type { Tick } from "./tick";

/** The alerts whose start is also news to the agent. */
const WAKES_THE_AGENT = ["workers_dead", "cap_reached", "common_cause", "brake", "blocked"];

/** Records the demand history, updates the alerts and wakes the agent for new events. */
export async function notify(
  tick: Tick<AlertSettings>,
  scaling: Scaling,
  rollout: Standing["rollout"],
): Promise<void> {
  const { ctx, settings, picture, now } = tick;
  const instances = await tick.instances();
  const runningInstances = instances.filter(({ state }) => state === "running").length;
  const starting = instances.filter((each) => isOnItsWay(each, settings, now));
  const sample = {
    runningInstances,
    startingInstances: starting.length,
    dollarsPerHour: fleetDollarsPerHour(instances),
  };

  const staying = new Set(instances.flatMap(({ id, state }) => (state === "destroying" ? [] : id)));
  // Proposals are withdrawn only after a tick that had good readings and made all of its requests.
  const approvals = await sweepApprovals(ctx, staying, tick.reading && tick.complete ? tick.proposals : null);

  const unmanaged = await ctx.db.instance.findMany({ where: { managed: false, state: NOT_GONE } });
  const before = await sinceFact.read(ctx);
  const since: Record<string, number> = {};
  const standing: Standing = {
    tick,
    scaling,
    instances,
    starting,
    approvals,
    runway: runwayOf(picture.credit.dollars, [...instances, ...unmanaged], settings),
    flags: demandFlags(picture.demand, runningInstances),
    search: await searchFact.read(ctx),
    rollout,
    capsHold: await capsHold(ctx, settings),
    twinRentals: await twinRentals(ctx),
    heldBefore: (key) => key in before,
    minutesHeld(key, holds) {
      if (!holds) return -1;
      since[key] = Math.min(before[key] ?? Number.POSITIVE_INFINITY, now.getTime());
      return (now.getTime() - since[key]) / MINUTE_MS;
    },
  };
  const alerts = [queueAlerts, fleetAlerts, tunnelAlerts, curioAlerts, moneyAlerts].flatMap((each) =>
    each(standing),
  );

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
  await transaction(ctx, async (tx) => {
    await recordDemandSample(tx, picture.demand, sample);
    await syncAlerts(tx, "reconcile", alerts);
    for (const { key, detail } of events) {
      standing.minutesHeld(`event:${key}`, true);
      if (detail && !standing.heldBefore(`event:${key}`))
        await raiseTrigger(tx, { kind: "event", key, detail });
    }
    if (Object.keys(since).length + Object.keys(before).length > 0) await sinceFact.write(tx, since);
  });
}
