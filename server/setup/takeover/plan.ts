import { type Ban, type Instance, MAX_INT } from "@/server/db/types";
import { dialect } from "@/server/providers/dialect";
import type { OldBan, OldWorker } from "./replies";

export interface TakeoverPlan {
  adoptions: { worker: OldWorker; instance: Instance & { vastId: number } }[];
  bans: { hostId: number; reason: string }[];
  /**
   * The highest runner id that vast-manager issued, even to a killed worker. Null without a `/status` reply.
   */
  lastRunnerId: number | null;
  /** What is left out or needs a look, a sentence each. */
  notes: string[];
}

export function planTakeover(
  old: { workers: OldWorker[]; bans: OldBan[] },
  current: { instances: Instance[]; bans: Ban[] },
): TakeoverPlan {
  const plan: TakeoverPlan = { adoptions: [], bans: [], lastRunnerId: null, notes: [] };
  // Newest first, so that of two entries for one instance the later is kept.
  const workers = old.workers.toSorted((a, b) => b.runner_id - a.runner_id);
  plan.lastRunnerId = workers[0]?.runner_id ?? null;
  for (const worker of workers.filter(({ state }) => state !== "killed")) {
    planWorker(plan, worker, current.instances);
  }

  const banned = new Set(current.bans.map((ban) => ban.hostId));
  for (const { machine_id, reason } of old.bans) {
    const hostId = Number(machine_id);
    if (!/^\d+$/.test(machine_id) || hostId > MAX_INT) {
      plan.notes.push(`The ban of "${machine_id}" is left out: that is not a vast.ai machine id.`);
    } else if (!banned.has(hostId)) {
      banned.add(hostId);
      plan.bans.push({ hostId, reason: `From vast-manager${reason ? `: ${reason}` : "."}` });
    }
  }
  return plan;
}

function planWorker(plan: TakeoverPlan, worker: OldWorker, instances: Instance[]): void {
  const name = `${worker.label} (runner ${worker.runner_id})`;
  const found = instancesCalled(worker.label, instances);
  const [instance] = found;
  if (!instance?.vastId) {
    plan.notes.push(`${name} is left out: vast.ai lists no such instance.`);
    return;
  }

  const taken = [
    ...plan.adoptions.map((each) => ({ id: each.instance.id, workerUuid: each.worker.uuid })),
    ...instances,
  ];
  const mustBeLeft = [
    found.length > 1 && "several instances have that label",
    taken.some(
      ({ id, workerUuid }) => id === instance.id && workerUuid !== null && workerUuid !== worker.uuid,
    ) && "its instance has registered again since",
    taken.some(({ id, workerUuid }) => id !== instance.id && workerUuid === worker.uuid) &&
      "another instance has its uuid",
  ].find(Boolean);
  if (mustBeLeft) plan.notes.push(`${name} is left out: ${mustBeLeft}.`);
  if (mustBeLeft || plan.adoptions.some((each) => each.instance.id === instance.id)) return;

  const twin = instances.find((other) => other !== instance && other.runnerId === worker.runner_id);
  if (twin)
    plan.notes.push(`${name} shares its runner id with instance ${twin.vastId}. Replace one of them.`);
  plan.adoptions.push({ worker, instance: { ...instance, vastId: instance.vastId } });
}

/** Workers register by their container's name, unless the operator has given them the instance's label. */
function instancesCalled(label: string, instances: Instance[]): Instance[] {
  const byId = instances.filter(({ vastId }) => vastId !== null && label === dialect.containerName(vastId));
  return byId.length > 0 ? byId : instances.filter((instance) => instance.label === label);
}
