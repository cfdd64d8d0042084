import { unescape as percentDecoded } from "node:querystring";
import { type ChangingSecrets, type Secrets, secretsIn } from "@/server/core/secrets";
import { SCRIPTS } from "./mask";
import type { Settings } from "./schema";

/** Matches a script line with arguments, which may be secret. A bare command stays readable in logs. */
const PASSES_A_VALUE = /=|\s-\S+\s+[^\s&|>]|(?:\s+[^\s&|>]+){2}/;
const CHANGE_OF_FOLDER = /^cd [\w./~-]+ && /;

/**
 * Registers the secrets of every pool's settings for redaction from logs, errors and prompts. `worker_vars` stay visible.
 */
export function noteSecrets(secrets: Secrets, pools: Partial<Settings>[]): void {
  secrets.follow(secretsOf(pools));
}

/** Registers the secrets of settings that have been replaced, and that machines may still have. */
export function noteFormerSecrets(secrets: Secrets, former: Partial<Settings>[]): void {
  const { variables, hidden } = secretsOf(former);
  secrets.addFormer([...variables.map(([, value]) => value), ...hidden]);
}

function secretsOf(pools: Partial<Settings>[]): ChangingSecrets {
  const scripts = pools.flatMap((pool) => SCRIPTS.flatMap((key) => pool[key] ?? []));
  // Whole lines are hidden, because a shell prints a line when it traces it or cannot parse it.
  const lines = scripts
    .flatMap((script) => script.split(/[\r\n]+/))
    .map((line) => line.replace(/[\s&;]+$/, "").trim());
  const found = [...scripts, ...pools.flatMap((pool) => pool.status_url ?? [])].flatMap(secretsIn);
  return {
    variables: pools.flatMap((pool) => Object.entries(pool.worker_env ?? {})),
    hidden: [
      ...lines.filter((line) => PASSES_A_VALUE.test(line.replace(CHANGE_OF_FOLDER, ""))),
      ...found.flatMap((secret) => [secret, percentDecoded(secret)]),
    ],
    shown: pools.flatMap((pool) => Object.values(pool.worker_vars ?? {})),
  };
}
