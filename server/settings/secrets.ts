import { unescape as percentDecoded } from "node:querystring";
import { type Secrets, secretsIn } from "@/server/core/secrets";
import { SCRIPTS } from "./mask";
import type { Settings } from "./schema";

/** Matches a script line with arguments, which may be secret. A bare command stays readable in logs. */
const PASSES_A_VALUE = /=|\s-\S+\s+[^\s&|>]|(?:\s+[^\s&|>]+){2}/;

/**
 * Registers the settings' secrets for redaction from logs, errors and prompts. `worker_vars` stay visible.
 */
export function noteSecrets(secrets: Secrets, settings: Settings): void {
  const scripts = SCRIPTS.flatMap((key) => settings[key] ?? []);
  // Whole lines are hidden, because a shell prints a line when it traces it or cannot parse it.
  const lines = scripts
    .flatMap((script) => script.split(/[\r\n]+/))
    .map((line) => line.replace(/[\s&;]+$/, ""));
  const found = [...scripts, settings.status_url ?? ""].flatMap(secretsIn);
  secrets.follow({
    variables: settings.worker_env,
    hidden: [
      ...lines.filter((line) => PASSES_A_VALUE.test(line.trim())).map((line) => line.trim()),
      ...found.flatMap((secret) => [secret, percentDecoded(secret)]),
    ],
    shown: Object.values(settings.worker_vars),
  });
}
