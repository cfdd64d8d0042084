import { Command } from "commander";
import { formatCheckup } from "../doctor-text";
import { type ModeOptions, rehearsalOption, sandboxOption } from "../options";

export const doctorCommand = new Command("doctor")
  .description("test the key, the demand source, the settings, the model and alerts; rents nothing")
  .option("--json", "print JSON")
  .addOption(sandboxOption)
  .addOption(rehearsalOption)
  .action(async (options: ModeOptions & { json?: boolean }) => {
    const { withApi } = await import("../connect");
    await withApi(options, async ({ trpc, serverUrl }) => {
      const checkup = await trpc.readiness.check.mutate();
      console.log(options.json ? JSON.stringify(checkup, null, 2) : formatCheckup(checkup, serverUrl));
      if (!checkup.ok) process.exitCode = 1;
    });
  });
