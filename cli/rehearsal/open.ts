import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "@/server/context";
import { SECOND_MS, systemClock } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import type { Core } from "@/server/db/core";
import { lockDirectory } from "@/server/db/directory-lock";
import { updateSettings } from "@/server/settings/update";
import type { Result } from "@/server/setup/readiness/check";
import { termCheckFact } from "@/server/setup/readiness/checks/rehearsal";
import { isRunning, LocalMachines } from "@/sim/machines/local";
import { openMarketplace } from "@/sim/machines/marketplace";
import type { Setup } from "../core";
import type { Environment } from "../environment/variables";
import { createModeFolder, modeFolder } from "../mode";
import { type Addresses, configuredModel } from "../outside";
import type { RehearsalPlan } from "./plan";
import { checkTerm } from "./term-check";
import { offerTunnelPorts } from "./tunnels";

const MACHINES_FOLDER = "machines";

export interface OpenRehearsal {
  addresses: Addresses;
  startTermCheck(ctx: Context): void;
}

/** Deletes the last rehearsal's data, so that no stored setting can choose what runs on this computer. */
export async function clearRehearsal(env: Environment): Promise<void> {
  const folder = createModeFolder(env, "rehearsal");
  const unlock = await lockDirectory(folder);
  for (const name of ["database", MACHINES_FOLDER])
    rmSync(join(folder, name), { recursive: true, force: true });
  await unlock();
}

/** The operator's own queue and model, with a simulated marketplace whose machines run on this computer. */
export async function openRehearsal(setup: Setup, plan: RehearsalPlan, core: Core): Promise<OpenRehearsal> {
  const { env, closers } = setup;
  // A rehearsal refuses changes to what its workers run, so that check is turned off for this first update.
  const starting = { ...core, config: { ...core.config, rehearsal: false } };
  await updateSettings(starting, plan.settings, "operator:rehearsal");
  await offerTunnelPorts(env.FLEETWARDEN_TUNNELS, closers);

  const machines = new LocalMachines(join(modeFolder(env, "rehearsal"), MACHINES_FOLDER));
  const marketplace = await openMarketplace(machines.launch);
  closers.add(() => marketplace.close());
  closers.add(() => letJobsFinish(machines));
  return {
    addresses: {
      vast: { url: marketplace.url, apiKey: marketplace.apiKey },
      demand: env,
      model: configuredModel(env),
    },
    startTermCheck: (ctx) => closers.add(startTermCheck(ctx, machines)),
  };
}

/** Starts checking that the worker finishes its job on TERM, and returns a function that stops the check. */
function startTermCheck(ctx: Context, machines: LocalMachines): () => Promise<void> {
  const stopping = new AbortController();
  const checking = checkTerm({ ...ctx, shutdown: stopping.signal }, machines, (result) =>
    report(ctx, result),
  ).catch((err: unknown) => {
    if (stopping.signal.aborted) return;
    machines.hold(false);
    ctx.log.error({ err }, "The check of TERM could not finish");
  });
  return () => {
    stopping.abort();
    return checking;
  };
}

async function report(ctx: Context, result: Result): Promise<void> {
  await termCheckFact.write(ctx, result);
  ctx.signals.changed();
  process.stdout.write(`\n${[result.message, result.fix].filter(Boolean).join("\n")}\n\n`);
}

async function letJobsFinish(machines: LocalMachines): Promise<void> {
  machines.hold(true);
  const count = machines.workers().filter(isRunning).length;
  if (count === 0) return;
  process.stdout.write(
    `\nWaiting for ${counted(count, "worker")} to finish. Press Ctrl-C again to stop at once.\n`,
  );
  while (machines.workers().some(isRunning)) await systemClock.sleep(SECOND_MS / 4);
}
