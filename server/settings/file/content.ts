import { closest, distance } from "fastest-levenshtein";
import { describeError } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText, truncate } from "@/server/core/text";
import { faultInPoolName, refuseFleetKeys } from "../change";
import { parsePatch } from "../parse";
import { SETTINGS, type Settings } from "../schema";

/** The top-level settings in a file, or one pool's. In `worker_env`, null removes a stored secret. */
export type Section = Partial<Omit<Settings, "worker_env">> & { worker_env?: Record<string, string | null> };

/** What a settings file holds. */
export type Content = Section & { pools?: Record<string, Section> };

export interface Fault {
  /** The keys that lead to it, such as `pools`, `batch`, `max_instances`. */
  path: string[];
  /** It never quotes a value, which may be a secret. */
  message: string;
}

export const MAX_FAULTS_SHOWN = 10;

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function describeFault({ path, message }: Fault): string {
  return `${path.map((key) => truncate(plainText(key), 60)).join(".")}: ${message}`;
}

/** Checks each value by itself. Whether they make sense together is checked when they are applied. */
export function parseContent(file: Record<string, unknown>): { content: Content; faults: Fault[] } {
  const { $schema: _, pools, ...topLevel } = file;
  const faults: Fault[] = [];
  const content: Content = parseSection(topLevel, [], faults);
  if (!isMap(pools)) {
    if (pools !== undefined && pools !== null)
      faults.push({ path: ["pools"], message: "expected each pool's name, with its settings under it" });
    return { content, faults };
  }
  const parsePool = (name: string, section: unknown): Section => {
    const path = ["pools", name];
    const misnamed =
      name === DEFAULT_POOL ? "put this pool's settings at the top level" : faultInPoolName(name);
    if (misnamed) faults.push({ path, message: misnamed });
    else if (isMap(section)) return parseSection(section, path, faults);
    else faults.push({ path, message: "expected the pool's settings, or {} for none" });
    return {};
  };
  content.pools = Object.fromEntries(
    Object.entries(pools).map(([name, section]) => [name, parsePool(name, section)]),
  );
  return { content, faults };
}

function parseSection(section: Record<string, unknown>, place: string[], faults: Fault[]): Section {
  const parsed: Section = {};
  for (const [key, value] of Object.entries(section)) {
    if (faults.length >= MAX_FAULTS_SHOWN) break;
    if (!Object.hasOwn(SETTINGS, key)) {
      faults.push({ path: [...place, key], message: `there is no such setting. ${suggestion(key)}` });
      continue;
    }
    try {
      if (place.length > 0) refuseFleetKeys([key]);
      const isEnv = key === "worker_env" && isMap(value);
      parsePatch({ [key]: isEnv ? withoutNulls(value) : value });
      Object.assign(parsed, isEnv ? { worker_env: value } : parsePatch({ [key]: value }));
    } catch (error) {
      const [, keys = key, message = ""] = /^(.*?): (.*)$/s.exec(describeError(error)) ?? [];
      faults.push({ path: [...place, ...keys.split(".")], message });
    }
  }
  return parsed;
}

export function withoutNulls<Value>(map: Record<string, Value | null>): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(map).filter((entry): entry is [string, Value] => entry[1] !== null),
  );
}

function suggestion(key: string): string {
  const typed = key.slice(0, 100).toLowerCase();
  const nearest = closest(typed, [...Object.keys(SETTINGS), "pools"]);
  const isSlip = distance(typed, nearest) <= typed.length / 2;
  return isSlip ? `Did you mean ${nearest}?` : `The nearest is ${nearest}.`;
}
