import { createHash } from "node:crypto";
import { randomLcg } from "d3-random";

export type Random = () => number;

/** Each use has its own stream, so that two policies meet the same market and the same run of luck. */
export function randomStream(seed: number, use: string): Random {
  return randomLcg(createHash("sha256").update(`${seed} ${use}`).digest().readUInt32BE() / 2 ** 32);
}
