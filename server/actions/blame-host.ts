import { type Core, inPool } from "@/server/db/core";
import { contractHasEnded } from "@/server/db/instance-state";
import { excuseHosts } from "@/server/health/brakes";
import { recentDeaths } from "@/server/health/deaths";
import { banHost, liftPlannerBans } from "@/server/market/bans";
import { readRollout, triesLaunch } from "@/server/pools/rollout";
import { freshDiagnoses, hasFailed, type InstanceCase } from "./case";

const FAILED_HOST_BAN_HOURS = 24;

/** Bans the host of a failed machine as its destroy is sent, unless the cause may lie elsewhere. */
export async function blameHost(tx: Core, subject: InstanceCase): Promise<void> {
  const { instance } = subject.target;
  const { id, hostId, firstReadyAt } = instance;
  const { brakes, settings } = subject.situation;
  if (hostId === null || !hasFailed(subject) || contractHasEnded(instance, subject.situation.now)) return;

  // Several recent deaths point to a job that kills its worker, so the hosts are not to blame.
  const dead = await recentDeaths(tx, settings, null);
  if (dead.length > 1 && dead.some((each) => each.id === id)) return liftPlannerBans(tx, dead);

  // A launch that has never worked is a likelier cause than the host.
  const rollout = await readRollout(inPool(tx, instance.pool));
  if (rollout.memory.proven !== null && !rollout.isProven && triesLaunch(rollout, instance))
    return excuseHosts(tx, { instanceIds: [id] });

  const [diagnosis] = freshDiagnoses(subject);
  if (diagnosis?.shared || (firstReadyAt === null && brakes.failedStarts !== null)) return;
  const reason = (diagnosis?.finding === "failed" && diagnosis.summary) || subject.asker.reason;
  await banHost(tx, { hostId, reason, actor: "planner", hours: FAILED_HOST_BAN_HOURS });
}
