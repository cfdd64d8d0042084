import { Command } from "commander";
import { type ModeOptions, sandboxOption } from "../options";
import { formatStatus, type Status } from "../status-text";

export const statusCommand = new Command("status")
  .description("show the queue, the fleet, its cost and what needs you")
  .option("--json", "print JSON")
  .addOption(sandboxOption)
  .action(async (options: ModeOptions & { json?: boolean }) => {
    const { withApi } = await import("../connect");
    const status = await withApi(options, async ({ trpc, serverUrl }): Promise<Status> => {
      const { mode, runner } = await trpc.system.health.query();
      return { mode, runner, server_url: serverUrl, ...(await trpc.overview.get.query()) };
    });
    console.log(options.json ? JSON.stringify(status, null, 2) : formatStatus(status));
  });
