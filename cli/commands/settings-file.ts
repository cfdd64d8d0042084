import { apiCommand, type CommonOptions } from "../options";
import { formatJson } from "../output";
import type { ApplyOptions } from "../settings-file/apply";

export const exportCommand = apiCommand("export")
  .description("print the settings that differ from the defaults, without secrets, as a file for `apply`")
  .option("--scripts", "write commands and scripts out, although they may hold a secret")
  .option("--schema", "print the file's JSON Schema, for editors")
  .action(async (options: CommonOptions & { scripts?: boolean; schema?: boolean }) => {
    if (options.schema) {
      const { settingsJsonSchema } = await import("@/server/settings/file/json-schema");
      return console.log(formatJson(settingsJsonSchema()));
    }
    const { withApi } = await import("../connect");
    const { formatSettingsFile } = await import("../settings-file/write");
    const content = await withApi(options, async ({ trpc }) => {
      if ((await trpc.system.health.query()).mode !== "live")
        console.error("These settings are a sandbox's or a rehearsal's, not a live installation's.");
      return trpc.settingsFile.export.query({ scripts: options.scripts });
    });
    process.stdout.write(formatSettingsFile(content, options));
  });

export const applyCommand = apiCommand("apply")
  .description("make the settings match a file: show a diff, ask, and apply all of it or none")
  .argument("<file>", "YAML or JSON, as `export` writes it")
  .option("--dry-run", "only show the diff")
  .option("-y, --yes", "do not ask first")
  .action(async (path: string, options: ApplyOptions) => {
    const { applyFile } = await import("../settings-file/apply");
    await applyFile(path, options);
  });
