import type { Services } from "@/server/api/types";
import { billingReport } from "@/server/reports/billing";
import { unattendedText } from "./billing-text";

/**
 * Lists what is still billing at shutdown, since an operator may think that Ctrl-C stops the machines too.
 */
export async function sayWhatBills({ ctx, database }: Pick<Services, "ctx" | "database">): Promise<void> {
  // A database that is down must not turn a clean stop into a failure.
  const billing = await billingReport(ctx).catch(() => null);
  if (!billing) return ctx.log.warn("The database cannot be read. Any rented machines go on billing");
  if (billing.instances.length === 0) return;

  const { instances, dollars_per_hour: dollarsPerHour } = billing;
  ctx.log.warn({ instances: instances.length, dollarsPerHour }, "Rented machines go on billing");
  const replicas = database.kind === "postgresql" ? "Any other replica goes on managing the fleet.\n" : "";
  const text = unattendedText("Fleetwarden is stopping, and", billing, ctx.config.mode);
  process.stdout.write(`\n${text}\n${replicas}`);
}
