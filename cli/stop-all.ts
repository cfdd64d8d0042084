import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import type { Billing } from "@/server/reports/billing";
import { formatBilling, oneLine } from "./billing-text";
import { confirm } from "./confirm";
import { type Api, withApi } from "./connect";
import { readEnvironment } from "./environment/read";
import { chooseMode } from "./mode";
import type { ModeOptions } from "./options";
import { print } from "./output";
import { secrets } from "./secrets";

const POLL_MS = 500;

export interface StopAllOptions extends ModeOptions {
  drain?: boolean;
  yes?: boolean;
  json?: boolean;
  timeout: number;
}

/** True only when vast.ai has confirmed that nothing of ours is left. */
export function stopEverything(options: StopAllOptions): Promise<boolean> {
  return withApi({ ...options, needsData: true }, async (api) => {
    const isLive = (await api.trpc.system.health.query()).mode === "live";
    const env = readEnvironment(secrets);
    // This throws if the sandbox has answered for an installation whose real machines may be billing.
    if (!isLive && !options.rehearse && !env.FLEETWARDEN_URL) await chooseMode(env, options);
    if (!options.yes) await askFirst(api, options);

    const ordered = await api.trpc.fleet.stopAll.mutate({ drain: options.drain });
    await api.runJobs();
    const billing = await waitForConfirmation(api, ordered, options.timeout);
    print(options, billing, outcome(billing, api, isLive));
    return isOver(billing);
  });
}

async function askFirst(api: Api, { drain }: StopAllOptions): Promise<void> {
  const machines = counted((await api.trpc.fleet.billing.query()).instances.length, "machine");
  const jobs = drain ? "once the jobs in hand are finished" : "and lose the jobs in hand";
  await confirm(`Pause, and destroy ${machines} ${jobs}?`);
}

function isOver({ stopping, instances }: Billing): boolean {
  return !stopping && instances.length === 0;
}

/**
 * Waits until nothing is left, or nothing has progressed for `patienceSeconds`. A draining machine counts as
 * progress, because the server limits how long a drain lasts.
 */
async function waitForConfirmation(api: Api, ordered: Billing, patienceSeconds: number): Promise<Billing> {
  let billing = ordered;
  let shown = 0;
  for (let progressMs = performance.now(); performance.now() - progressMs < patienceSeconds * SECOND_MS; ) {
    if (isOver(billing)) break;
    const left = billing.instances.length;
    if (left !== shown || billing.instances.some(({ state }) => state === "draining")) {
      progressMs = performance.now();
    }
    if (left !== shown && left > 0) console.error(`Waiting for ${counted(left, "machine")} to go.`);
    shown = left;
    await sleep(POLL_MS);
    billing = await api.trpc.fleet.billing.query().catch((error: unknown) => ({
      ...billing,
      listing_error: `Fleetwarden stopped answering: ${describeError(error)}`,
    }));
  }
  return billing;
}

function outcome(billing: Billing, { isServed }: Api, isLive: boolean): string {
  const { instances, still_listed, listing_error, unmanaged_instances } = billing;
  const others = counted(unmanaged_instances, "instance that is", "instances that are");
  const notOurs = unmanaged_instances > 0 && `The account also has ${others} not ours, left as it was.`;
  const lines = isOver(billing)
    ? [
        `${isLive ? "vast.ai" : "The simulated marketplace"} has confirmed it: nothing of ours is rented.`,
        "Fleetwarden is paused, and rents nothing until you resume it.",
        notOurs,
      ]
    : [
        "Not everything is confirmed gone.",
        instances.length > 0 && formatBilling(billing),
        still_listed.length > 0 &&
          `vast.ai accepted the destroy of ${still_listed.join(", ")}, and yet lists them.`,
        listing_error !== null &&
          `vast.ai's list could not be read, so it may hold other rentals of ours. ${oneLine(listing_error)}`,
        isServed ? "The server goes on trying." : "Nothing goes on trying while the server is down.",
        "Run this again, or destroy them on the Instances page of vast.ai's console.",
      ];
  return lines.filter(Boolean).join("\n");
}
