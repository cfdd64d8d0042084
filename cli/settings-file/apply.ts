import { counted } from "@/server/core/format";
import { confirm } from "../confirm";
import { withApi } from "../connect";
import { readSource } from "../environment/read";
import type { CommonOptions } from "../options";
import { print } from "../output";
import { formatDiff } from "./diff-text";
import { readSettingsFile, type SettingsFile } from "./read";
import { nameOf } from "./target";

export interface ApplyOptions extends CommonOptions {
  dryRun?: boolean;
  yes?: boolean;
}

/** Shows what the file would change, asks, and applies exactly that. */
export async function applyFile(path: string, options: ApplyOptions): Promise<void> {
  const file = readSettingsFile(path, readSource());
  await withApi(options, async (api) => {
    const apply = api.trpc.settingsFile.import;
    const settings = file.content;
    const preview = await apply.mutate({ settings, dry_run: true }).catch((error) => withLine(error, file));
    const target = await nameOf(api);
    const diff = `Comparing ${path} with ${target}.\n\n${formatDiff(preview, file.filled)}`;
    if (options.dryRun)
      return print(options, preview, `${diff}\n\nThis was a dry run, so nothing was changed.`);

    const changes = counted(preview.changes.length, "change");
    // With --json, stdout holds only the reply.
    (options.json ? console.error : console.log)(`${diff}\n`);
    if (preview.changes.length > 0 && !options.yes) await confirm(`Apply ${changes}?`);
    print(options, await apply.mutate({ settings, expect: preview.digest }), `Applied ${changes}.`);
  });
}

/** The server's refusal of a setting begins with its key, and ends with its pool. */
function withLine(error: Error, file: SettingsFile): never {
  const [, key, message = "", pool] =
    /^([a-z_]+(?:\.\S+)?): (.*?)(?: \(pool (\S+)\))?$/s.exec(error.message) ?? [];
  if (key === undefined) throw error;
  throw file.refusal({ path: [...(pool ? ["pools", pool] : []), ...key.split(".")], message });
}
