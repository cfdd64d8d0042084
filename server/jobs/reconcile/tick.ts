import { petition } from "@/server/actions/gate";
import type { ActionRequest, Answer, Mandate } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import type { Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import { poolInstances } from "@/server/instances/lookup";
import type { Settings } from "@/server/settings/schema";
import type { Picture } from "./update-fleet";

/**
 * Each request reads the whole fleet, so a tick makes only this many, and the rest wait for the next tick. The limit is
 * per kind and cause, so that requests which are refused at every tick do not crowd out others.
 */
const MAX_REQUESTS = 50;

/**
 * One pass of reconcile over one pool: what it has found, and the methods through which it makes every request. Its
 * context is narrowed to the pool. Each step names the settings that it reads as `Uses`.
 */
export class Tick<Uses = unknown> {
  /** The gate's answers to all that this tick has asked. */
  readonly answers: Answer[] = [];
  private readonly requests = new Map<string, number>();
  private current: Instance[] | null;

  constructor(
    readonly ctx: Context,
    readonly picture: Picture,
    readonly settings: Uses,
  ) {
    this.current = picture.instances;
  }

  get now(): Date {
    return this.ctx.clock.now();
  }

  /** The queue's reading, or null unless both the demand and the instance list were read successfully. */
  get reading(): DemandReading | null {
    const { demand, listing } = this.picture;
    return demand.stale || listing.error !== null ? null : demand.reading;
  }

  /** Whether every request that the tick wanted to make was made. */
  get complete(): boolean {
    return [...this.requests.values()].every((count) => count <= MAX_REQUESTS);
  }

  /** The pool's instances, as they stand after this tick's requests so far. */
  async instances(): Promise<Instance[]> {
    this.current ??= await poolInstances(this.ctx);
    return this.current;
  }

  /** Sends a new decision of the planner's to the gate. */
  ask(request: ActionRequest, reason: string): Promise<Answer | null> {
    return this.send(request, "planner", reason, null);
  }

  /** Requests the next step of the action `parent`. With no parent it is a clean-up, such as repeating a destroy. */
  continue(
    parent: { id: number | null; actor: string } | null,
    request: ActionRequest,
    reason: string,
  ): Promise<Answer | null> {
    return this.send(request, (parent?.actor ?? "planner") as Actor, reason, {
      kind: "follow_up",
      parentId: parent?.id ?? null,
    });
  }

  private async send(
    request: ActionRequest,
    actor: Actor,
    reason: string,
    mandate: Mandate | null,
  ): Promise<Answer | null> {
    const sort = [request.kind, "cause" in request && request.cause, mandate?.kind].join(" ");
    const count = (this.requests.get(sort) ?? 0) + 1;
    this.requests.set(sort, count);
    if (count > MAX_REQUESTS) return null;
    const answer = await petition(this.ctx, { request, asker: { actor, reason }, mandate });
    if (answer.outcome === "admitted") this.current = null;
    this.answers.push(answer);
    return answer;
  }
}

export type PoolTick = Tick<Settings>;
