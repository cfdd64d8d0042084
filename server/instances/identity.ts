import { createHmac, timingSafeEqual } from "node:crypto";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Core } from "@/server/db/core";
import type { Installation } from "@/server/db/types";

const TOKEN_PREFIX = "fww_";

function labelPrefix(installation: Pick<Installation, "tag">): string {
  return `fw-${installation.tag}-`;
}

/**
 * Makes a unique label from the time and a random number, since a row id would repeat after a restore. It ends in the
 * pool's name, unless that is `default`, so that a restored database can place a rental that it has not heard of.
 */
export function newLabel({ installation, clock, random, pool = DEFAULT_POOL }: Core): string {
  const chance = Math.floor(random() * 36 ** 6).toString(36);
  const suffix = pool === DEFAULT_POOL ? "" : `-${pool}`;
  return `${labelPrefix(installation)}${clock.now().getTime().toString(36)}${chance.padStart(6, "0")}${suffix}`;
}

export function isOurLabel(installation: Pick<Installation, "tag">, label: string | null): boolean {
  return label?.startsWith(labelPrefix(installation)) ?? false;
}

function partsOf(
  installation: Pick<Installation, "tag">,
  label: string | null,
): { time?: string; pool?: string } {
  const rest = isOurLabel(installation, label) ? label?.slice(labelPrefix(installation).length) : "";
  return rest?.match(/^(?<time>[0-9a-z]{8})[0-9a-z]{6}(?:-(?<pool>.+))?$/)?.groups ?? {};
}

/** Returns the time that `newLabel` put in the label, or null for any other label. */
export function labelledAtMs(installation: Pick<Installation, "tag">, label: string | null): number | null {
  const { time } = partsOf(installation, label);
  return time === undefined ? null : Number.parseInt(time, 36);
}

export function labelledPool(installation: Pick<Installation, "tag">, label: string | null): string {
  return partsOf(installation, label).pool ?? DEFAULT_POOL;
}

/** Derived and never stored, so it still works for a rental that a restored database has not heard of. */
export function workerToken(installation: Pick<Installation, "secret">, label: string): string {
  const signature = createHmac("sha256", installation.secret).update(`worker:${label}`).digest("base64url");
  return `${TOKEN_PREFIX}${Buffer.from(label).toString("base64url")}.${signature}`;
}

/** The label that the token was made for, or null when we did not make it. */
export function labelOfToken(installation: Pick<Installation, "secret">, token: string): string | null {
  const label = Buffer.from(token.slice(TOKEN_PREFIX.length).split(".")[0] ?? "", "base64url").toString();
  const given = Buffer.from(token);
  const expected = Buffer.from(workerToken(installation, label));
  return given.length === expected.length && timingSafeEqual(given, expected) ? label : null;
}
