import { Command, Option } from "commander";
import { sandboxOption } from "../options";
import type { ServeOptions } from "../serve";

export const startCommand = new Command("start")
  .description("run the control plane and its console")
  .addOption(sandboxOption)
  .addOption(new Option("--hot-reload", "serve the console from its source").hideHelp())
  .action(async (options: ServeOptions) => {
    // React picks its build by this when it is first loaded.
    Object.assign(process.env, {
      NODE_ENV: options.hotReload ? "development" : "production",
      NEXT_TELEMETRY_DISABLED: "1",
    });
    const { serve } = await import("../serve");
    await serve(options);
  });
