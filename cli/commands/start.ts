import { Command, Option } from "commander";
import { sandboxOption } from "../options";
import type { ServeOptions } from "../serve";

function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").filter((name) => name.trim())];
}

const REHEARSAL_OPTIONS = [
  new Option("--worker-command <command>", "the shell command that runs your worker, in this folder"),
  new Option("--queue-kind <kind>", "the kind of queue at QUEUE_URL: bullmq, celery, rq, rabbitmq or sql"),
  new Option("--queue-names <names>", "the queues to serve, with commas between; by default all").argParser(
    names,
  ),
  new Option("--settings <file>", "a YAML or JSON file of settings, which the flags override"),
  new Option("-y, --yes", "do not ask first"),
];

export const startCommand = new Command("start")
  .description("run the control plane and its console")
  .addOption(sandboxOption)
  .addOption(
    new Option("--rehearse", "serve your own queue with workers on this computer; spends nothing").conflicts(
      "sandbox",
    ),
  )
  .addOption(new Option("--hot-reload", "serve the console from its source").hideHelp())
  .action(async (options: ServeOptions) => {
    const stray = REHEARSAL_OPTIONS.find((option) => Object.hasOwn(options, option.attributeName()));
    if (stray && !options.rehearse) throw new Error(`${stray.long} is only for --rehearse.`);
    // React reads NODE_ENV when it is first loaded, so it must be set before the import below.
    Object.assign(process.env, {
      NODE_ENV: options.hotReload ? "development" : "production",
      NEXT_TELEMETRY_DISABLED: "1",
    });
    const { serve } = await import("../serve");
    await serve(options);
  });

for (const option of REHEARSAL_OPTIONS) startCommand.addOption(option.helpGroup("With --rehearse:"));
