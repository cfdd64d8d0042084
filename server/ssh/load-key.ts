import { readFile } from "node:fs/promises";
import { z } from "zod";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { generatePrivateKey, publicKeyOf } from "./keys";

const FACT_KEY = "ssh_private_key";

const keyFact = defineFact(FACT_KEY, z.string().nullable(), null);

/** Loads the operator's key, or else our own, which is kept in the database for replicas and restores. */
export async function loadPrivateKey(core: Core, path: string | null): Promise<string> {
  const key = path === null ? await keptKey(core) : await keyFromFile(path);
  core.secrets.add(key);
  return key;
}

/** If replicas start together, the first to store a key wins. A damaged key is useless, so it is replaced. */
async function keptKey(core: Core): Promise<string> {
  const fresh = generatePrivateKey();
  await core.db.fact.createMany({ data: { key: FACT_KEY, value: fresh }, skipDuplicates: true });
  const kept = await keyFact.read(core);
  if (kept === null) await keyFact.write(core, fresh);
  return kept ?? fresh;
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
