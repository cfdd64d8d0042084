import { Command } from "commander";
import { VERSION } from "@/server/core/package";
import { approveCommand, rejectCommand } from "./commands/approvals";
import { backupCommand } from "./commands/backup";
import { doctorCommand } from "./commands/doctor";
import { evalCommand } from "./commands/eval";
import { initCommand } from "./commands/init";
import { logsCommand } from "./commands/logs";
import { lsCommand } from "./commands/ls";
import { mcpCommand } from "./commands/mcp";
import { pauseCommand, resumeCommand } from "./commands/pause";
import { restoreCommand } from "./commands/restore";
import { applyCommand, exportCommand } from "./commands/settings-file";
import { simulateCommand } from "./commands/simulate";
import { sshCommand } from "./commands/ssh";
import { startCommand } from "./commands/start";
import { statusCommand } from "./commands/status";
import { stopAllCommand } from "./commands/stop-all";

const COMMANDS = [
  initCommand,
  startCommand,
  doctorCommand,
  statusCommand,
  lsCommand,
  logsCommand,
  sshCommand,
  approveCommand,
  rejectCommand,
  pauseCommand,
  resumeCommand,
  stopAllCommand,
  exportCommand,
  applyCommand,
  mcpCommand,
  simulateCommand,
  evalCommand,
  backupCommand,
  restoreCommand,
];

export const program = new Command("fleetwarden")
  .description("Keeps rented vast.ai GPU machines matched to a job queue.")
  .version(VERSION)
  .showHelpAfterError("Add --help to see what it takes.")
  .addHelpText(
    "after",
    "\nAddresses and secrets come from the environment, or from .env in the current folder.\nWithout VAST_API_KEY, Fleetwarden runs a sandbox that spends nothing.\nFor a server on another machine, set FLEETWARDEN_URL and FLEETWARDEN_TOKEN.",
  );

for (const command of COMMANDS) program.addCommand(command.copyInheritedSettings(program));
