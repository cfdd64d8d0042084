import { apiCommand } from "../options";
import { formatJson } from "../output";
import type { ApplyOptions } from "../settings-file/apply";
import type { ExportOptions } from "../settings-file/export";

export const exportCommand = apiCommand("export")
  .description("print the settings that differ from the defaults, without secrets, as a file for `apply`")
  .option("--scripts", "write commands and scripts out, although they may hold a secret")
  .option("--schema", "print the file's JSON Schema, for editors")
  .action(async (options: ExportOptions & { schema?: boolean }) => {
    if (options.schema) {
      const { settingsJsonSchema } = await import("@/server/settings/file/json-schema");
      return console.log(formatJson(settingsJsonSchema()));
    }
    const { exportFile } = await import("../settings-file/export");
    await exportFile(options);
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
