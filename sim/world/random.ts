import { createHash } from "node:crypto";

/** A repeatable stream of draws. Streams with different names are independent, so adding a draw to one leaves the rest alone. */
export class Random {
  private state: number;

  constructor(seed: number, stream: string) {
    this.state = createHash("sha256").update(`${seed}/${stream}`).digest().readUInt32BE();
  }

  /** Uniform in [0, 1): a Weyl sequence through MurmurHash3's finaliser. */
  readonly next = (): number => {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };

  between(low: number, high: number): number {
    return low + this.next() * (high - low);
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    if (choices.length === 0) throw new Error("There is nothing to pick from");
    return choices[this.integer(0, choices.length - 1)] as T;
  }

  exponential(mean: number): number {
    return -mean * Math.log(1 - this.next());
  }
}
