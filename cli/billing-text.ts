import type { Config } from "@/server/core/config";
import { counted, dollars, duration } from "@/server/core/format";
import { plainText } from "@/server/core/text";
import type { Billing } from "@/server/reports/billing";

/** Flattens text to one line, so that a quote from a host or a model cannot forge a line of output. */
export function oneLine(text: string): string {
  return plainText(text).replace(/\s+/g, " ");
}

/** "3 machines may still bill $1.20 an hour:", and then a line for each. */
export function formatBilling({ instances, dollars_per_hour }: Billing): string {
  const total = `${counted(instances.length, "machine")} may still bill ${dollars(dollars_per_hour)} an hour:`;
  return [total, ...instances.map((instance) => `  ${oneLine(instanceLine(instance))}`)].join("\n");
}

function instanceLine(instance: Billing["instances"][number]): string {
  const { vast_id, label, state, dollars_per_hour, unattended_minutes: minutes, error } = instance;
  const name = vast_id === null ? `The rental labelled ${label}` : `Instance ${vast_id}`;
  const watch = minutes === null ? "" : ` It destroys itself after ${duration(minutes)} without Fleetwarden.`;
  return `${name} (${state}), ${dollars(dollars_per_hour)} an hour.${error ? ` ${error}` : watch}`;
}

/** Lists the machines that bill while no server runs, and how to end that. `opening` starts the sentence. */
export function unattendedText(opening: string, billing: Billing, mode: Config["mode"]): string {
  const advice =
    mode === "live"
      ? "Start Fleetwarden again, or destroy them with `fleetwarden stop-all`."
      : "These machines are simulated, and cost nothing.";
  return `${opening} ${formatBilling(billing)}\n${advice}`;
}
