import { Command, InvalidArgumentError, Option } from "commander";

export interface ModeOptions {
  sandbox?: boolean;
  rehearse?: boolean;
}

export const sandboxOption = new Option("--sandbox", "use the sandbox, even on an installation that is live");

export const rehearsalOption = new Option("--rehearse", "ask the rehearsal that is running").conflicts(
  "sandbox",
);

export interface CommonOptions extends ModeOptions {
  json?: boolean;
}

/** A command that is a client of the API, with the options that all of them take. */
export function apiCommand(name: string): Command {
  return new Command(name).option("--json", "print JSON").addOption(sandboxOption).addOption(rehearsalOption);
}

export function parseId(text: string): number {
  if (/^\d{1,10}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}
