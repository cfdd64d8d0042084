import { plainText, truncate } from "@/server/core/text";
import { MAX_VARIABLE_CHARACTERS, MAX_VARIABLES_CHARACTERS } from "@/server/providers/vast/limits";
import { type LaunchConfig, type LaunchSettings, rentalVariables } from "./launch";

/** vast.ai takes a port mapping, such as `-p 8000:8000`, as a name too. */
const ACCEPTED_NAME = /^(?:[A-Za-z_]\w*|-p \d+(?:-\d+)?:\d+(?:-\d+)?(?:\/(?:tcp|udp))?)$/;

/** vast.ai sets these itself, and the watch needs them to destroy the machine. */
const TAKEN_NAMES = ["CONTAINER_ID", "CONTAINER_API_KEY", "VAST_CONTAINERLABEL"];

/** For a rental's label and its token. */
const IDENTITY_CHARACTERS = 200;

export const VARIABLES_FIX =
  "Rename or shorten them, or have `worker_onstart` fetch a long value. If vast.ai does refuse one, nothing can be rented.";

/** What vast.ai is likely to refuse among the operator's variables, a sentence each. No value is quoted. */
export function variableWarnings(config: LaunchConfig, settings: LaunchSettings): string[] {
  const warnings = (["worker_env", "worker_vars"] as const).flatMap((key) =>
    Object.entries(settings[key]).flatMap(([name, value]) => {
      const fault = faultOf(name, value);
      // A name that holds `=` is often a whole assignment, pasted with its secret.
      return fault ? `\`${key}.${truncate(plainText(name.replace(/=.*/s, "=…")), 60)}\` ${fault}.` : [];
    }),
  );
  // Packing our scripts takes a moment, and they never need half of the room.
  if (sizeOf({ ...settings.worker_env, ...settings.worker_vars }) < MAX_VARIABLES_CHARACTERS / 2)
    return warnings;
  const size = sizeOf(rentalVariables(config, settings)) + IDENTITY_CHARACTERS;
  if (size <= MAX_VARIABLES_CHARACTERS) return warnings;
  const total = `With Fleetwarden's own, the variables have ${size} characters, and vast.ai allows ${MAX_VARIABLES_CHARACTERS}.`;
  return [total, ...warnings];
}

function faultOf(name: string, value: string): string | null {
  if (!ACCEPTED_NAME.test(name))
    return "is not a name of letters, digits and underscores that begins with no digit";
  if (TAKEN_NAMES.includes(name)) return "is a name that vast.ai sets itself";
  if (value.length <= MAX_VARIABLE_CHARACTERS) return null;
  return `has ${value.length} characters, and vast.ai allows ${MAX_VARIABLE_CHARACTERS}`;
}

function sizeOf(variables: Record<string, string>): number {
  return JSON.stringify(variables).length;
}
