import { Command } from "commander";
import { unattendedText } from "../billing-text";
import { type ModeOptions, rehearsalOption, sandboxOption } from "../options";
import { formatStatus, type Status } from "../status-text";

export const statusCommand = new Command("status")
  .description("show the queue, the fleet, its cost and what needs you")
  .option("--json", "print JSON")
  .addOption(sandboxOption)
  .addOption(rehearsalOption)
  .action(async (options: ModeOptions & { json?: boolean }) => {
    const { withApi } = await import("../connect");
    const status = await withApi(options, async ({ trpc, serverUrl, isServed }): Promise<Status> => {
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
      const headline: Status["headline"] = unattended
        ? { tone: "bad", text: unattendedText("Fleetwarden is not running, and", billing, mode) }
        : { tone: "warn", text: "Fleetwarden is not running. Nothing was rented when it stopped." };
      return { ...stored, unattended, headline };
    });
    console.log(options.json ? JSON.stringify(status, null, 2) : formatStatus(status));
    // Simulated machines cost nothing, so they are no cause for alarm.
    if (status.unattended && status.mode === "live") process.exitCode = 1;
  });
