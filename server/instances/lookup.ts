import { Problem } from "@/server/core/errors";
import { type Core, poolOf } from "@/server/db/core";
import { NOT_GONE } from "@/server/db/instance-state";
import { type Instance, MAX_INT } from "@/server/db/types";

/** The labels that we make. Only these must be unique, since adopted instances may share a label. */
const OUR_LABELS = /^fw-\w+-\w{14,}(-[a-z0-9-]+)?$/;

/** Everything that is not gone, unmanaged instances included, oldest first. */
export function liveInstances({ db }: Pick<Core, "db">): Promise<Instance[]> {
  return db.instance.findMany({ where: { state: NOT_GONE }, orderBy: { id: "asc" } });
}

/** The instances that we manage in the core's pool and that are not gone, oldest first. */
export function poolInstances(core: Pick<Core, "db" | "pool">): Promise<Instance[]> {
  return core.db.instance.findMany({
    where: { state: NOT_GONE, managed: true, pool: poolOf(core) },
    orderBy: { id: "asc" },
  });
}

export async function instanceByVastId({ db }: Pick<Core, "db">, vastId: number): Promise<Instance> {
  const possible = Number.isInteger(vastId) && Math.abs(vastId) <= MAX_INT;
  const instance = possible ? await db.instance.findUnique({ where: { vastId } }) : null;
  if (!instance) throw new Problem(404, "no_such_instance", `No instance has the vast.ai id ${vastId}.`);
  return instance;
}

/** Rentals of ours that repeat an earlier one's label: one create call was carried out twice. */
export function duplicates(instances: readonly Instance[]): Instance[] {
  const labelled = instances.filter(({ label }) => label !== null && OUR_LABELS.test(label));
  const firsts = new Map(labelled.toReversed().map(({ label, id }) => [label, id]));
  return labelled.filter(({ label, id }) => firsts.get(label) !== id);
}

/** Names an instance for use in a message. */
export function nameOf(instance: Pick<Instance, "vastId" | "label">): string {
  return `instance ${instance.vastId ?? instance.label}`;
}
