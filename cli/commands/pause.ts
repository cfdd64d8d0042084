import { apiCommand, type CommonOptions } from "../options";
import { print } from "../output";

async function setPaused(wanted: boolean, options: CommonOptions, text: string): Promise<void> {
  const { withApi } = await import("../connect");
  await withApi({ ...options, needsData: true }, async ({ trpc, isServed }) => {
    const { paused } = await trpc.settings.update.mutate({ paused: wanted });
    print(options, { paused }, text);
    if (!isServed) console.error("Fleetwarden is not running. This holds when it starts.");
  });
}

export const pauseCommand = apiCommand("pause")
  .description("stop the planner's and the agent's decisions; machines go on running, and billing")
  .action((options: CommonOptions) =>
    setPaused(true, options, "Paused. Machines go on running and billing: `fleetwarden stop-all` ends that."),
  );

export const resumeCommand = apiCommand("resume")
  .description("let the planner and the agent decide again")
  .action((options: CommonOptions) => setPaused(false, options, "Resumed."));
