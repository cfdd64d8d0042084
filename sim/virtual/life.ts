import { setMaxListeners } from "node:events";
import type { Db, PrismaClient } from "@/server/db/types";
import type { VirtualClock } from "./clock";

type Method = (...args: unknown[]) => Promise<unknown>;

/**
 * The life of one simulated process. Each query, and each end of an outside call, is a step, and the process can
 * be killed or frozen between any two. Once it is dead every step throws, so none of its clean-up code has any
 * effect and its open transaction rolls back, as after `kill -9`.
 */
export class Life {
  steps = 0;
  queries = 0;
  private readonly death = new AbortController();
  private doom: { afterStep: number; onDeath?: () => void } | null = null;
  private freeze: { atStep: number; ms: number; onFreeze?: () => void } | null = null;
  private thawing: Promise<void> | null = null;

  constructor(private readonly clock: VirtualClock) {
    setMaxListeners(0, this.death.signal);
  }

  get dead(): boolean {
    return this.death.signal.aborted;
  }

  /** Aborts when the process is killed. */
  get signal(): AbortSignal {
    return this.death.signal;
  }

  kill(): void {
    this.death.abort(new Error("The process was killed"));
  }

  killAfter(steps: number, onDeath?: () => void): void {
    this.doom = { afterStep: this.steps + steps, onDeath };
  }

  /** Freezes the process for a while, like a paused virtual machine. An open transaction finishes first. */
  freezeAfter(steps: number, ms: number, onFreeze?: () => void): void {
    this.freeze = { atStep: this.steps + steps, ms, onFreeze };
  }

  /** Makes an outside call. The process may die before it leaves, or before its answer is seen. */
  async call<T>(send: () => Promise<T>): Promise<T> {
    await this.stepOutsideTransaction();
    const answer = await send();
    await this.stepOutsideTransaction();
    return answer;
  }

  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    const either = new AbortController();
    const sources = [this.signal, ...(signal ? [signal] : [])];
    const abort = (): void => either.abort(sources.find((source) => source.aborted)?.reason);
    // `AbortSignal.any` would keep every sleep reachable from the long-lived signals.
    for (const source of sources) source.throwIfAborted();
    for (const source of sources) source.addEventListener("abort", abort);
    try {
      await this.clock.sleep(ms, either.signal);
    } finally {
      for (const source of sources) source.removeEventListener("abort", abort);
    }
  }

  /** The database as this process reaches it. Time stands still while a query or a transaction is under way. */
  connect(db: Db, inTransaction = false): Db {
    const members = new Map<PropertyKey, unknown>();
    return new Proxy({} as Db, {
      get: (_, name) => {
        if (!members.has(name)) members.set(name, this.member(db, name, inTransaction));
        return members.get(name);
      },
    });
  }

  private member(db: Db, name: PropertyKey, inTransaction: boolean): unknown {
    if (name === "$transaction") {
      return async (body: (tx: Db) => Promise<unknown>, limits?: object) => {
        await this.stepOutsideTransaction();
        const run = async (tx: Db): Promise<unknown> => {
          const result = await body(this.connect(tx, true));
          this.step();
          return result;
        };
        return this.clock.during(() => (db as PrismaClient).$transaction(run, limits));
      };
    }
    const member: unknown = Reflect.get(db, name);
    if (typeof member === "function") return this.query(db, member as Method, inTransaction);
    if (typeof member !== "object" || member === null) return member;
    return new Proxy(member, {
      get: (model, operation) => {
        const method: unknown = Reflect.get(model, operation);
        return typeof method === "function" ? this.query(model, method as Method, inTransaction) : method;
      },
    });
  }

  private query(owner: object, method: Method, inTransaction: boolean): Method {
    return async (...args) => {
      if (inTransaction) this.step();
      else await this.stepOutsideTransaction();
      this.queries++;
      return this.clock.during(() => method.apply(owner, args));
    };
  }

  private step(): void {
    this.steps++;
    if (this.doom && this.steps > this.doom.afterStep && !this.dead) {
      this.doom.onDeath?.();
      this.kill();
    }
    this.signal.throwIfAborted();
  }

  private async stepOutsideTransaction(): Promise<void> {
    if (this.freeze && this.steps >= this.freeze.atStep) {
      this.thawing = this.clock.sleep(this.freeze.ms);
      this.freeze.onFreeze?.();
      this.freeze = null;
    }
    await this.thawing;
    this.step();
  }
}
