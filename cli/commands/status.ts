import { unattendedText } from "../billing-text";
import { apiCommand, type CommonOptions } from "../options";
import { print } from "../output";
import { formatStatus, type Status } from "../status-text";

export const statusCommand = apiCommand("status")
  .description("show the queue, the fleet, its cost and what needs you")
  .action(async (options: CommonOptions) => {
    const { withApi } = await import("../connect");
    const status = await withApi(options, async ({ trpc, serverUrl, isServed, hasRun }): Promise<Status> => {
      const { mode, rehearsal = false, runner } = await trpc.system.health.query();
      const term_check = rehearsal ? (await trpc.overview.banner.query()).term_check : null;
      const overview = await trpc.overview.get.query();
      const stored = {
        mode,
        rehearsal,
        term_check,
        runner,
        server_url: serverUrl,
        unattended: false,
        ...overview,
      };
      if (isServed) return stored;
      const billing = await trpc.fleet.billing.query();
      const unattended = billing.instances.length > 0;
      const atRest = hasRun
        ? "Fleetwarden is not running. Nothing was rented when it stopped."
        : "Fleetwarden has never run with this data directory and database, so it knows of no machine. If it runs elsewhere, set FLEETWARDEN_URL, or run this as its user and with its .env.";
      const headline: Status["headline"] = unattended
        ? { tone: "bad", text: unattendedText("Fleetwarden is not running, and", billing, mode) }
        : { tone: "warn", text: atRest };
      return { ...stored, unattended, headline };
    });
    print(options, status, formatStatus(status));
    // Simulated machines cost nothing, so they are no cause for alarm.
    if (status.unattended && status.mode === "live") process.exitCode = 1;
  });
