import { unescape as percentDecoded } from "node:querystring";
import { type Secrets, secretsIn } from "@/server/core/secrets";
import { SCRIPTS } from "./mask";
import type { Settings } from "./schema";

/** A line that passes a value. One that only names a program is worth more in a log than it could give away. */
const PASSES_A_VALUE = /=|\s-\S+\s+[^\s&|>]|(?:\s+[^\s&|>]+){2}/;

/** Keeps what the settings hide out of logs, errors and prompts, and lets `worker_vars` through. */
export function noteSecrets(secrets: Secrets, settings: Settings): void {
  const scripts = SCRIPTS.flatMap((key) => settings[key] ?? []);
  // A shell repeats a line when it traces it or cannot read it.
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
