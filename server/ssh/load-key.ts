import { readFile } from "node:fs/promises";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { generatePrivateKey, publicKeyOf } from "./keys";

const FACT_KEY = "ssh_private_key";

/** The operator's key if there is one; otherwise ours, kept in the database so that replicas and restores share it. */
export async function loadPrivateKey(core: Core, path: string | null): Promise<string> {
  const key = path === null ? await keptKey(core) : await keyFromFile(path);
  core.secrets.add(key);
  return key;
}

async function keptKey({ db }: Core): Promise<string> {
  await db.fact.createMany({ data: { key: FACT_KEY, value: generatePrivateKey() }, skipDuplicates: true });
  return String((await db.fact.findUniqueOrThrow({ where: { key: FACT_KEY } })).value);
}

async function keyFromFile(path: string): Promise<string> {
  try {
    const key = `${decodeFile(await readFile(path))
      .trim()
      .replace(/[ \t\r]+\n/g, "\n")}\n`;
    publicKeyOf(key);
    return key;
  } catch (error) {
    throw new Error(`FLEETWARDEN_SSH_KEY (${path}) cannot be used. ${describeError(error)}`);
  }
}
