import { join, resolve } from "node:path";
import { Command } from "commander";
import { counted } from "@/server/core/format";
import { backupName, verifyBackup } from "@/server/setup/backup/format";
import { type ModeOptions, sandboxOption } from "../options";

export const restoreCommand = new Command("restore")
  .description("replace the database with a backup; Fleetwarden must be stopped, and starts paused")
  .argument("<file>", "a file written by `fleetwarden backup`")
  .option("--force", "replace another installation even though it has machines rented")
  .addOption(sandboxOption)
  .action(async (file: string, options: ModeOptions & { force?: boolean }) => {
    const path = resolve(file);
    const rows = await verifyBackup(path);
    const { withDatabase } = await import("../connect");
    const { markInUse } = await import("../mode");
    const { writeBackup } = await import("@/server/setup/backup/backup");
    const { restoreBackup } = await import("@/server/setup/backup/restore");

    await withDatabase(options, async ({ core, database, dataDir }, { env, mode }) => {
      const { created_at } = await restoreBackup(core, database, path, {
        force: options.force,
        async beforeReplacing() {
          const copy = join(dataDir, backupName("before-restore", core.clock.now()));
          await writeBackup(core, database, copy);
          console.error(`The data being replaced is saved in ${copy}.`);
          markInUse(env, mode);
        },
      });
      console.log(`Restored ${counted(rows, "row")}, as of ${created_at}.`);
      console.log("Fleetwarden will start paused. Check the fleet in the console, then resume.");
    });
  });
