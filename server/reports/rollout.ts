import { z } from "zod";
import { counted } from "@/server/core/format";
import { type Core, inPool } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import { nameOf, poolInstances } from "@/server/instances/lookup";
import {
  canaryOf,
  launchBefore,
  leftAlone,
  type Rollout,
  readRollout,
  toReplace,
} from "@/server/pools/rollout";
import type { Launch } from "@/server/settings/launch";
import { poolsInView } from "./scope";

export const rolloutSchema = z
  .object({
    status: z.enum(["done", "rolling", "stopped"]),
    image: z.string().nullable(),
    previous_image: z.string().nullable(),
    message: z.string(),
    left_alone: z
      .number()
      .describe("Adopted or upgraded machines with another image, which are replaced only after a resume"),
  })
  .describe("The replacement of machines whose image, scripts, variables or disk are outdated");

export const rolloutsSchema = z.object({ rollouts: z.array(rolloutSchema.extend({ pool: z.string() })) });

export type RolloutReport = z.infer<typeof rolloutSchema>;
export type PoolRollout = RolloutReport & { pool: string };

export async function poolRollouts(core: Core): Promise<{ rollouts: PoolRollout[] }> {
  const rollouts: PoolRollout[] = [];
  for (const { name, settings, deleting } of await poolsInView(core))
    if (!deleting) rollouts.push({ pool: name, ...(await rolloutReport(inPool(core, name), settings)) });
  return { rollouts };
}

/** Reports on the core's pool. Of the remembered launches it shows only the image, since the rest may be secret. */
export async function rolloutReport(core: Core, settings?: Launch): Promise<RolloutReport> {
  const rollout = await readRollout(core, settings);
  const instances = await poolInstances(core);
  return {
    ...standing(rollout, instances),
    image: rollout.launch.worker_image,
    previous_image: launchBefore(rollout)?.worker_image ?? null,
    left_alone: leftAlone(rollout, instances).length,
  };
}

function standing(
  rollout: Rollout,
  instances: readonly Instance[],
): Pick<RolloutReport, "status" | "message"> {
  const image = rollout.launch.worker_image;
  if (rollout.memory.failure !== null) return { status: "stopped", message: rollout.memory.failure };

  const old = toReplace(rollout, instances).length;
  if (old > 0) {
    const canary = canaryOf(rollout, instances);
    const waiting = canary ? ` Waiting for the first job of ${nameOf(canary)}.` : "";
    const message = `Rolling out ${image} with the current settings: ${counted(old, "machine")} to go.${waiting}`;
    return { status: "rolling", message };
  }
  const spared = leftAlone(rollout, instances).length;
  if (spared > 0) {
    const message = `${counted(spared, "machine runs", "machines run")} another image than ${image}. Adopting and upgrading replace nothing until you ask.`;
    return { status: "done", message };
  }
  return {
    status: "done",
    message: rollout.isProven && rollout.memory.previous ? `Every machine runs ${image}.` : "",
  };
}
