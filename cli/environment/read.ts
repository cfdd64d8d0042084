import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { Secrets } from "@/server/core/secrets";
import { isQueueVariable, sourcesInUse } from "@/server/demand/source";
import { readEnvironmentFile } from "./file";
import { type Environment, VARIABLES, type Variable } from "./variables";

type Source = Record<string, string | undefined>;

/** Reads `.env` in the current folder and the process's variables, which take precedence. */
export function readEnvironment(secrets: Secrets): Environment {
  return parseEnvironment(readSource(), secrets);
}

export function readSource(): Source {
  return { ...readEnvironmentFile(resolve(".env")), ...process.env };
}

/** Lists unknown variables that look like ours. A misspelt alert address would otherwise go unnoticed. */
export function misspeltVariables(source = readSource()): string[] {
  const isOurs = (name: string): boolean => Object.hasOwn(VARIABLES, name);
  return Object.keys(source).filter(
    (name) => !isOurs(name) && (/^fleetwarden_/i.test(name) || isOurs(name.toUpperCase())),
  );
}

/** Reports every fault at once, each by its variable's name, and tells `secrets` what to hide. */
export function parseEnvironment(source: Source, secrets: Secrets): Environment {
  const values: Record<string, unknown> = {};
  const given = new Set<string>();
  const faults: string[] = [];
  for (const [name, { schema, secret }] of Object.entries<Variable>(VARIABLES)) {
    const text = clean(source[name]);
    if (text) given.add(name);
    secrets.add(...(secret ? [text] : []), ...passwordsIn(text));
    const result = schema.safeParse(text);
    if (result.success) values[name] = result.data;
    else faults.push(`${name} ${result.error.issues[0]?.message}.`);
  }
  for (const name of Object.keys(source).filter(isQueueVariable)) {
    values[name] = clean(source[name]);
    secrets.add(...passwordsIn(clean(source[name])));
  }
  faults.push(...conflicts(given));
  if (faults.length > 1) throw new Error(["The environment has several faults:", ...faults].join("\n  "));
  if (faults.length > 0) throw new Error(faults[0]);
  return values as Environment;
}

/**
 * Strips quotes and carriage returns, which `docker run --env-file` keeps. An empty value counts as unset.
 */
function clean(text: string | undefined): string | undefined {
  const trimmed = text?.trim() ?? "";
  const unquoted = /^(?:"(.*)"|'(.*)'|[“‘](.*)[”’])$/s.exec(trimmed)?.slice(1).join("") ?? trimmed;
  return unquoted.trim() || undefined;
}

function passwordsIn(address: string | undefined): string[] {
  const password = /^\w+:\/\/[^:/@]*:([^/]+)@/.exec(address ?? "")?.[1];
  return password ? [password, percentDecode(password)] : [];
}

function conflicts(given: Set<string>): string[] {
  const faults: string[] = [];
  const sources = sourcesInUse((name) => given.has(name));
  if (sources.length > 1) faults.push(`${sources.join(" and ")} are each a demand source. Set only one.`);
  if (given.has("FLEETWARDEN_WEBHOOK_URL") && !given.has("FLEETWARDEN_WEBHOOK_SECRET")) {
    faults.push("FLEETWARDEN_WEBHOOK_SECRET must be set, to sign the calls to FLEETWARDEN_WEBHOOK_URL.");
  }
  if (given.has("FLEETWARDEN_REGISTRY_USER") !== given.has("FLEETWARDEN_REGISTRY_TOKEN")) {
    faults.push("FLEETWARDEN_REGISTRY_USER and FLEETWARDEN_REGISTRY_TOKEN must be set together.");
  }
  return faults;
}
