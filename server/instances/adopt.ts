import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { poolOf } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Instance } from "@/server/db/types";
import { ProviderError } from "@/server/providers/types";
import { ownPool, readPools } from "@/server/settings/pools";
import { instanceByVastId } from "./lookup";
import { saveInstance } from "./save";

export interface Adoption {
  instance: Instance;
  /** Why our SSH key could not be attached. The instance is adopted all the same. */
  sshKeyError: string | null;
}

/** Takes over an instance that we did not rent into the context's pool, without restarting it. */
export async function adoptInstance(ctx: Context, vastId: number, actor: Actor): Promise<Adoption> {
  const instance = await withFleetLock(ctx, async (tx) => {
    const found = await instanceByVastId(tx, vastId);
    if (found.state === "gone")
      throw new Problem(409, "instance_gone", `Instance ${vastId} no longer exists.`);
    if (found.managed) return found;
    if (ownPool(tx, await readPools(tx)).deleting)
      throw new Problem(
        409,
        "pool_deleting",
        `The pool ${poolOf(tx)} has been deleted, so it gets no machine.`,
      );

    const now = tx.clock.now();
    const readyAt = found.state === "running" ? now : null;
    const clocks = { billedUntil: now, bootedAt: now, progressAt: now, readyAt, firstReadyAt: readyAt };
    await tx.db.action.create({
      data: {
        kind: "adopt",
        pool: poolOf(tx),
        status: "done",
        actor,
        reason: "Adopted as it stood.",
        args: { kind: "adopt", instanceId: found.id },
        evidence: {},
        instanceId: found.id,
        vastId,
        dollarsPerHour: found.dollarsPerHour,
        createdAt: now,
        updatedAt: now,
      },
    });
    tx.signals.nudge("reconcile");
    return saveInstance(tx, found, {
      ...found,
      ...clocks,
      managed: true,
      pool: poolOf(tx),
      ...(found.state === "stopped" && { stoppedByUs: true, heldBy: actor }),
    });
  });

  try {
    await ctx.provider.attachSshKey(vastId, ctx.ssh.publicKey);
    return { instance, sshKeyError: null };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return { instance, sshKeyError: error.message };
  }
}
