import { Option } from "commander";

export interface ModeOptions {
  sandbox?: boolean;
  rehearse?: boolean;
}

export const sandboxOption = new Option("--sandbox", "use the sandbox, even on an installation that is live");

export const rehearsalOption = new Option("--rehearse", "ask the rehearsal that is running").conflicts(
  "sandbox",
);
