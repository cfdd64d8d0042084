import { petition } from "@/server/actions/gate";
import type { ActionRequest, Answer, Mandate } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { ours } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import { liveInstances } from "@/server/instances/lookup";
import type { Picture } from "./update-fleet";

/**
 * Each request reads the whole fleet, so this keeps a tick's work linear in it. The rest wait for the next tick.
 * It is for each kind and cause, so that requests which are held back at every tick crowd out no others.
 */
const MAX_REQUESTS = 50;

/**
 * One pass of reconcile: what it has found, and its one way to ask for anything.
 * Each step names the settings that it reads as `Uses`.
 */
export class Tick<Uses = unknown> {
  /** The planner's proposals that this tick has asked for again. */
  readonly proposals = new Set<number>();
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

  /** Null unless both the demand and the instance list were read well (rule 2). */
  get reading(): DemandReading | null {
    const { demand, listing } = this.picture;
    return demand.stale || listing.error !== null ? null : demand.reading;
  }

  /** Whether every request that the tick wanted to make was made. */
  get complete(): boolean {
    return [...this.requests.values()].every((count) => count <= MAX_REQUESTS);
  }

  /** Ours, as they stand after this tick's requests so far. */
  async instances(): Promise<Instance[]> {
    this.current ??= ours(await liveInstances(this.ctx));
    return this.current;
  }

  /** A decision of the planner's. */
  ask(request: ActionRequest, reason: string): Promise<Answer | null> {
    return this.send(request, "planner", reason, null);
  }

  /** The next step of what `parent` began, or with no parent a clean-up that rule 5 calls for. */
  continue(
    parent: Pick<Action, "id" | "actor"> | null,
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
    if (answer.outcome === "awaiting_approval") for (const { id } of answer.actions) this.proposals.add(id);
    return answer;
  }
}
