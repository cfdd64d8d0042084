import { Option } from "commander";

export interface ModeOptions {
  sandbox?: boolean;
}

export const sandboxOption = new Option("--sandbox", "use the sandbox, even on an installation that is live");
