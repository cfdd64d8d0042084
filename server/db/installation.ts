import { randomBytes } from "node:crypto";
import type { Clock } from "@/server/core/clock";
import type { Db, Installation } from "./types";

/** The installation's identity, made on the first start. Replicas that start together agree on one. */
export async function ensureInstallation(db: Db, clock: Clock): Promise<Installation> {
  const identity = {
    tag: randomBytes(4).toString("hex"),
    secret: randomBytes(32).toString("base64url"),
    createdAt: clock.now(),
  };
  await db.installation.createMany({ data: identity, skipDuplicates: true });
  return db.installation.findFirstOrThrow();
}

/** Whether the fleet has ever been managed: the first tick creates a lease's row, and none is ever deleted. */
export async function hasBeenManaged({ db }: { db: Db }): Promise<boolean> {
  return (await db.lease.count()) > 0;
}
