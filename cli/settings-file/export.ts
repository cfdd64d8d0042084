import { withApi } from "../connect";
import type { CommonOptions } from "../options";
import { nameOf } from "./target";
import { formatSettingsFile, hiddenScriptsNote } from "./write";

export interface ExportOptions extends CommonOptions {
  scripts?: boolean;
}

/** Prints the file. Remarks go to stderr, so that stdout can be saved as it is. */
export function exportFile(options: ExportOptions): Promise<void> {
  return withApi(options, async (api) => {
    const content = await api.trpc.settingsFile.export.query({ scripts: options.scripts });
    process.stdout.write(formatSettingsFile(content, options));
    console.error(`These are the settings of ${await nameOf(api)}.${hiddenScriptsNote(content)}`);
  });
}
