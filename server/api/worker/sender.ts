import { createHmac } from "node:crypto";
import { BlockList, isIPv6 } from "node:net";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { NOT_GONE } from "@/server/db/instance-state";
import type { Instance, Prisma } from "@/server/db/types";
import { isOurLabel, labelOfToken } from "@/server/instances/identity";
import { readSettings } from "@/server/settings/read";

/** Who is calling. `tokenLabel` names the token's rental, and is null for a worker that sent no token. */
export interface Sender {
  tokenLabel: string | null;
}

const PRIVATE = new BlockList();
for (const range of [
  "127.0.0.0/8",
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "100.64.0.0/10",
  "::1/128",
  "fc00::/7",
]) {
  const [network = "", bits] = range.split("/");
  PRIVATE.addSubnet(network, Number(bits), isIPv6(network) ? "ipv6" : "ipv4");
}

/**
 * These headers reveal a proxy or a browser, whose private address does not show that a worker is calling.
 */
const NOT_FROM_A_TUNNEL = ["forwarded", "x-forwarded-for", "x-real-ip", "origin", "sec-fetch-site"];

const UNKNOWN_UUID = "Unknown uuid.";

const OURS = { managed: true, state: NOT_GONE } as const;

export async function authenticate(
  core: Core,
  headers: Headers,
  peerAddress: string | undefined,
): Promise<Sender> {
  const authorization = headers.get("authorization");
  if (authorization !== null) {
    const tokenLabel = labelOfToken(core.installation, authorization.replace(/^Bearer +/i, ""));
    if (tokenLabel === null) throw new Problem(401, "invalid_token", "This is not a worker token of ours.");
    return { tokenLabel };
  }
  const isPrivate =
    peerAddress !== undefined && PRIVATE.check(peerAddress, isIPv6(peerAddress) ? "ipv6" : "ipv4");
  const direct = isPrivate && !NOT_FROM_A_TUNNEL.some((name) => headers.has(name));
  if (direct && (await readSettings(core)).allow_tokenless_workers) return { tokenLabel: null };
  throw tokenRequired();
}

/**
 * Finds the instance that is registering. A token decides it, and the label is then only checked for a
 * conflict, since vast.ai may not have told us the instance's id yet.
 */
export async function instanceByLabel(core: Core, sender: Sender, label: string): Promise<Instance> {
  const digits = /^(?:C\.)?(\d{1,9})$/.exec(label)?.[1];
  const named = digits ? { vastId: Number(digits) } : { label };
  if (sender.tokenLabel === null) return tokenless(core, named, "No instance that we manage has this label.");

  const instance = await tokenHolder(core, sender.tokenLabel);
  const other = await core.db.instance.count({ where: { ...named, ...OURS, id: { not: instance.id } } });
  if (other > 0 || (digits && instance.vastId !== null && instance.vastId !== Number(digits))) {
    throw new Problem(403, "wrong_instance", "This token belongs to another instance.");
  }
  return instance;
}

/** Another worker's uuid gets the same answer as a uuid that does not exist. */
export async function instanceByUuid(core: Core, sender: Sender, uuid: string): Promise<Instance> {
  if (sender.tokenLabel === null) return tokenless(core, { workerUuid: uuid }, UNKNOWN_UUID);
  const instance = await tokenHolder(core, sender.tokenLabel);
  if (uuid !== uuidOf(core, instance)) throw new Problem(404, "unknown_uuid", UNKNOWN_UUID);
  return instance;
}

/** Finds the instance for a call from our own worker scripts, which always send their token. */
export function instanceByToken(core: Core, sender: Sender): Promise<Instance> {
  if (sender.tokenLabel === null) throw tokenRequired();
  return tokenHolder(core, sender.tokenLabel);
}

/** The uuid is derived, so it stays valid after restoring a backup made before the worker registered. */
export function uuidOf({ installation }: Core, instance: Instance): string {
  if (instance.workerUuid) return instance.workerUuid;
  // An adopted instance's label is someone else's choice, and may not be unique.
  const name = isOurLabel(installation, instance.label) ? instance.label : instance.vastId;
  const hex = createHmac("sha256", installation.secret).update(`uuid:${name}`).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

async function tokenHolder({ db }: Core, label: string): Promise<Instance> {
  const instance = await db.instance.findFirst({ where: { label, ...OURS }, orderBy: { id: "asc" } });
  if (!instance)
    throw new Problem(404, "unknown_instance", "This token's instance is gone, or is not known yet.");
  return instance;
}

async function tokenless({ db }: Core, where: Prisma.InstanceWhereInput, unknown: string): Promise<Instance> {
  const [instance, namesake] = await db.instance.findMany({ where: { ...where, ...OURS }, take: 2 });
  if (!instance || namesake) throw new Problem(404, "unknown_instance", unknown);
  if (await db.registration.count({ where: { instanceId: instance.id, withToken: true } }))
    throw tokenRequired();
  return instance;
}

function tokenRequired(): Problem {
  return new Problem(401, "token_required", "Send FLEETWARDEN_WORKER_TOKEN as `Authorization: Bearer`.");
}
