import { Command } from "commander";
import { VERSION } from "@/server/core/package";
import { backupCommand } from "./commands/backup";
import { doctorCommand } from "./commands/doctor";
import { restoreCommand } from "./commands/restore";
import { simulateCommand } from "./commands/simulate";
import { startCommand } from "./commands/start";
import { statusCommand } from "./commands/status";
import { stopAllCommand } from "./commands/stop-all";

const COMMANDS = [
  startCommand,
  doctorCommand,
  statusCommand,
  stopAllCommand,
  simulateCommand,
  backupCommand,
  restoreCommand,
];

export const program = new Command("fleetwarden")
  .description("Keeps rented vast.ai GPU machines matched to a job queue.")
  .version(VERSION)
  .showHelpAfterError("Add --help to see what it takes.")
  .addHelpText(
    "after",
    "\nAddresses and secrets come from the environment, or from .env in the current folder.\nWithout VAST_API_KEY, Fleetwarden runs a sandbox that spends nothing.",
  );

for (const command of COMMANDS) program.addCommand(command.copyInheritedSettings(program));
