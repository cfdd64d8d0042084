import type { Context } from "@/server/context";
import { inPool, poolOf } from "@/server/db/core";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { poolInstances } from "@/server/instances/lookup";
import { pastRentals } from "@/server/market/history";
import { cachedOffers } from "@/server/market/offers";
import { releaseMethod } from "@/server/planner/release";
import { plannerMemoryFact } from "@/server/pools/planner-memory";
import { toMachine, toPolicy } from "@/server/pools/snapshot";
import { readSettings } from "@/server/settings/read";
import { type Fence, requestAction } from "./gate";
import type { Answer, Asker } from "./types";

/** Releases a machine, leaving it to the planner whether its disk is worth keeping. */
export async function giveUp(ctx: Context, instanceId: number, asker: Asker, fence?: Fence): Promise<Answer> {
  const instance = await ctx.db.instance.findUnique({ where: { id: instanceId }, select: { pool: true } });
  const kind = await chooseMethod(inPool(ctx, poolOf(instance ?? ctx)), instanceId);
  return requestAction(ctx, { kind, instanceId }, asker, fence);
}

async function chooseMethod(ctx: Context, instanceId: number): Promise<"stop" | "destroy"> {
  const settings = await readSettings(ctx);
  const machines = (await poolInstances(ctx)).map((each) => toMachine(each, settings, ctx.clock.now()));
  const machine = machines.find(({ id }) => id === instanceId);
  const diagnosis = (await latestDiagnoses(ctx, [instanceId])).get(instanceId);
  if (!machine || diagnosis?.finding !== "healthy") return "destroy";
  return releaseMethod(machine, {
    policy: toPolicy(settings),
    machines,
    offers: (await cachedOffers(ctx, settings)).offers,
    history: await pastRentals(ctx, settings),
    memory: await plannerMemoryFact.read(ctx),
  });
}
