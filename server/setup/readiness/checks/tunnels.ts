import type { Context } from "@/server/context";
import type { Tunnel } from "@/server/core/config";
import { describeError } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import { demandOf } from "@/server/demand/pool-source";
import type { DemandSettings } from "@/server/demand/types";
import { tunnelsOf } from "@/server/settings/pool-tunnels";
import { dial } from "@/server/ssh/dial";
import { targetOf } from "@/server/ssh/tunnels";
import { missingTunnels } from "@/server/workloads/curio/storage";
import type { Check } from "../check";

export const tunnels: Check = {
  title: "Tunnels",
  async run({ ctx, settings }) {
    const all = tunnelsOf(ctx.config, settings);
    if (all.length === 0)
      return { status: "pass", message: "None is set, so workers reach their queue by themselves." };

    const refusals = (await Promise.all(all.map((tunnel) => refusalOf(ctx, tunnel)))).flat();
    if (refusals.length > 0) {
      return {
        status: "fail",
        message: refusals.join(" "),
        fix: "In `FLEETWARDEN_TUNNELS`, give each host and port as Fleetwarden itself reaches it. In a container, `localhost` is the container.",
      };
    }
    const missing = missingTunnels(await storageUrls(ctx, settings), all);
    if (missing.length > 0) {
      return {
        status: "warn",
        message: `No tunnel leads to ${counted(missing.length, "storage node")} of Curio's, and rentals must reach them all.`,
        fix: `If they are yours, add \`${missing.join(",")}\` to \`FLEETWARDEN_TUNNELS\`.`,
      };
    }
    return { status: "pass", message: `Each target answers: ${all.map(targetOf).join(", ")}.` };
  },
};

async function refusalOf(ctx: Context, tunnel: Tunnel): Promise<string[]> {
  try {
    (await dial(tunnel, ctx.shutdown)).destroy();
    return [];
  } catch (error) {
    return [`\`${targetOf(tunnel)}\` does not answer: ${describeError(error)}.`];
  }
}

/** A demand source that cannot be read is ignored here, because the demand check reports it. */
async function storageUrls(ctx: Context, settings: DemandSettings): Promise<string[]> {
  const demand = demandOf(ctx);
  const reading = demand?.hasStorage ? await demand.read(ctx.clock.now(), settings).catch(() => null) : null;
  return reading?.storage?.urls ?? [];
}
