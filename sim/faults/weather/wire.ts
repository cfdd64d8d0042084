import type { Call, Route, Script } from "@/sim/virtual/network";
import type { Random } from "@/sim/world/random";
import type { Harness } from "@/test/harness";
import type { Books } from "../books";
import type { ModelRequest } from "../messages";

export const CHANGES: Route[] = ["create", "stop", "start", "reboot", "destroy"];

export interface Interference {
  routes: readonly Route[];
  /** The share of calls that it strikes. */
  chance: number;
  /** It strikes no other call. */
  only?: (call: Call) => boolean;
  script: Script;
  /** The caller still gets an answer that the server really gave. */
  genuine?: boolean;
  /** Told of each call that it strikes. */
  hit?: () => void;
}

/** Stands between the product and every outside service: it applies the faults, and keeps the books. */
export class Wire {
  /** Runs after each call that would change the fleet, before its caller has the answer. */
  afterChange = async (): Promise<void> => {};
  private readonly interferences = new Set<Interference>();
  /** Requests that were given up on, and are still on their way. */
  private delayed: { atMs: number; deliver: () => Promise<unknown> }[] = [];

  constructor(
    private readonly harness: Harness,
    private readonly books: Books,
    private readonly random: Random,
  ) {
    for (const route of ["vast", "demand", "model", "worker"] as const)
      harness.network.intercept(route, this.carry);
  }

  interfere(interference: Interference): () => void {
    this.interferences.add(interference);
    return () => this.interferences.delete(interference);
  }

  delay(ms: number, deliver: () => Promise<unknown>): void {
    this.delayed.push({ atMs: this.harness.clock.now().getTime() + ms, deliver });
  }

  get hasDelayed(): boolean {
    return this.delayed.length > 0;
  }

  async deliverDelayed(): Promise<void> {
    const nowMs = this.harness.clock.now().getTime();
    const due = this.delayed.filter(({ atMs }) => atMs <= nowMs);
    this.delayed = this.delayed.filter(({ atMs }) => atMs > nowMs);
    for (const { deliver } of due) await deliver();
  }

  private readonly carry: Script = async (exchange) => {
    const { call } = exchange;
    const changes = CHANGES.includes(call.route);
    if (changes) this.books.noteSend(call);
    const forward = async (): Promise<Response> => {
      const { events } = this.harness.world.state;
      const before = events.length;
      const response = await exchange.forward();
      this.books.noteDelivery(call, events.length - before);
      return response;
    };
    const fault = [...this.interferences].find(
      ({ routes, chance, only }) =>
        routes.includes(call.route) && (only?.(call) ?? true) && this.random.chance(chance),
    );
    fault?.hit?.();
    let response: Response | undefined;
    try {
      response = await (fault ? fault.script({ ...exchange, forward }) : forward());
      if (changes) await this.afterChange();
      return response;
    } finally {
      await this.noteAnswer(call, !fault || fault.genuine ? response : undefined);
    }
  };

  private async noteAnswer(
    { route, id, atMs, body: sent }: Call,
    genuine: Response | undefined,
  ): Promise<void> {
    if (route === "destroy" && genuine?.ok) this.books.confirmedGoneIds.add(id);
    if (route === "model" && genuine?.ok)
      this.books.messages.noteReply(sent as ModelRequest, await genuine.clone().json());
    if (route !== "demand" && route !== "list") return;
    const body = genuine?.ok ? await genuine.clone().json() : null;
    if (route === "demand") this.books.noteReading(body);
    else if (!body?.next_token) this.books.noteListing(body !== null, atMs);
  }
}
