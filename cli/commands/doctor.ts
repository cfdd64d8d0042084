import { formatCheckup } from "../doctor-text";
import { apiCommand, type CommonOptions } from "../options";
import { print } from "../output";

export const doctorCommand = apiCommand("doctor")
  .description("test the key, the demand source, the settings, the model and alerts; rents nothing")
  .action(async (options: CommonOptions) => {
    const { withApi } = await import("../connect");
    await withApi(options, async ({ trpc, serverUrl }) => {
      const checkup = await trpc.readiness.check.mutate();
      print(options, checkup, formatCheckup(checkup, serverUrl));
      if (!checkup.ok) process.exitCode = 1;
    });
  });
