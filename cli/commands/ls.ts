import { formatFleet } from "../fleet-text";
import { apiCommand, type CommonOptions } from "../options";
import { print } from "../output";

export const lsCommand = apiCommand("ls")
  .description("list the machines, and the requests that wait for your approval")
  .action(async (options: CommonOptions) => {
    const { withApi } = await import("../connect");
    await withApi({ ...options, needsData: true }, async ({ trpc, isServed }) => {
      const fleet = await trpc.fleet.list.query();
      const { waiting } = await trpc.actions.approvals.query();
      print(options, { ...fleet, approvals: waiting }, formatFleet(fleet, waiting));
      if (!isServed) console.error("Fleetwarden is not running, so this is what it last stored.");
    });
  });
