import { Command } from "commander";
import { unattendedText } from "../billing-text";
import { type ModeOptions, sandboxOption } from "../options";
import { formatStatus, type Status } from "../status-text";

export const statusCommand = new Command("status")
  .description("show the queue, the fleet, its cost and what needs you")
  .option("--json", "print JSON")
  .addOption(sandboxOption)
  .action(async (options: ModeOptions & { json?: boolean }) => {
    const { withApi } = await import("../connect");
    const status = await withApi(options, async ({ trpc, serverUrl, isServed }): Promise<Status> => {
      const { mode, runner } = await trpc.system.health.query();
      const overview = await trpc.overview.get.query();
      const stored = { mode, runner, server_url: serverUrl, unattended: false, ...overview };
      if (isServed) return stored;
      const billing = await trpc.fleet.billing.query();
      const unattended = billing.instances.length > 0;
      const headline: Status["headline"] = unattended
        ? { tone: "bad", text: unattendedText("Fleetwarden is not running, and", billing, mode) }
        : { tone: "warn", text: "Fleetwarden is not running. Nothing was rented when it stopped." };
      return { ...stored, unattended, headline };
    });
    console.log(options.json ? JSON.stringify(status, null, 2) : formatStatus(status));
    if (status.unattended) process.exitCode = 1;
  });
