import { Command } from "commander";
import { type ModeOptions, parseId, sandboxOption } from "../options";

export const sshCommand = new Command("ssh")
  .description("open a shell on a machine, with the installation's key; only on the server's own machine")
  .argument("<id>", "its vast.ai id", parseId)
  .argument("[command...]", "run this in place of a shell; put -- before one that has flags")
  .addOption(sandboxOption)
  .action(async (id: number, command: string[], options: ModeOptions) => {
    const { withApi } = await import("../connect");
    const { openShell } = await import("../shell");
    // The database is closed again before the shell opens, so that a server can start meanwhile.
    const target = await withApi({ ...options, needsData: true }, async ({ trpc, sshKey }) => {
      const { instance, ssh_host_key: hostKey } = await trpc.instance.detail.query({ vast_id: id });
      if (instance.state === "gone" || instance.state === "stopped") {
        throw new Error(
          `Instance ${id} is ${instance.state}. \`fleetwarden logs ${id}\` shows what it logged.`,
        );
      }
      if (!instance.managed) throw new Error(`Instance ${id} is not ours, so it does not have our key.`);
      return { addresses: instance.ssh_addresses, hostKey, username: "root", privateKey: await sshKey() };
    });
    process.exitCode = await openShell(target, command);
  });
