import { createWriteStream, existsSync, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { describeError } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import { backupName, readHeader, verifyBackup } from "@/server/setup/backup/format";
import { type ModeOptions, sandboxOption } from "../options";

export const backupCommand = new Command("backup")
  .description("save the whole database to a file, whether or not Fleetwarden is running")
  .argument("[file]", "where to write it; in a folder, by default this one, it gets a dated name")
  .option("--force", "overwrite the file if it exists")
  .addOption(sandboxOption)
  .action(async (file: string | undefined, options: ModeOptions & { force?: boolean }) => {
    const given = resolve(file ?? ".");
    const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
    const path = isFolder ? join(given, backupName("fleetwarden", new Date())) : given;
    if (existsSync(path) && !options.force) throw new Error(`${path} exists. Add --force to overwrite it.`);

    const { withApi } = await import("../connect");
    const rows = await withApi({ ...options, needsData: true }, async (api) =>
      save(await api.fetch("/api/backup"), path),
    );
    const { mode } = await readHeader(path);
    console.log(
      `Saved ${counted(rows, "row")} of ${mode} data to ${path}. It holds this installation's secrets.`,
    );
  });

/** Saves under a temporary name, and renames the file only once it has been read back and verified. */
async function save(response: Response, path: string): Promise<number> {
  if (!response.ok || !response.body) throw new Error(((await response.json()) as Error).message);
  const draft = `${path}.${process.pid}.partial`;
  try {
    await pipeline(response.body, createWriteStream(draft, { mode: 0o600, flush: true }));
    const rows = await verifyBackup(draft);
    await rename(draft, path);
    return rows;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new Error(`Could not save the backup to ${path}: ${describeError(error)}`);
  }
}
