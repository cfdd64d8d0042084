import { plainText, truncate } from "@/server/core/text";
import { dialect } from "@/server/providers/dialect";
import { type LaunchConfig, type LaunchSettings, rentalVariables } from "./launch";

const { acceptsName, reserved, maxCharactersEach, maxCharactersInAll } = dialect.variables;

/** The room kept for a rental's label and its token. */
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
  // Skip the slow packing of our scripts when the total is sure to fit: they never need half of the room.
  if (sizeOf({ ...settings.worker_env, ...settings.worker_vars }) < maxCharactersInAll / 2) return warnings;
  const size = sizeOf(rentalVariables(config, settings)) + IDENTITY_CHARACTERS;
  if (size <= maxCharactersInAll) return warnings;
  const total = `With Fleetwarden's own, the variables have ${size} characters, and vast.ai allows ${maxCharactersInAll}.`;
  return [total, ...warnings];
}

function faultOf(name: string, value: string): string | null {
  if (!acceptsName(name)) return "is not a name of letters, digits and underscores that begins with no digit";
  if (reserved.includes(name)) return "is a name that vast.ai sets itself";
  if (value.length <= maxCharactersEach) return null;
  return `has ${value.length} characters, and vast.ai allows ${maxCharactersEach}`;
}

function sizeOf(variables: Record<string, string>): number {
  return JSON.stringify(variables).length;
}
