import { z } from "zod";
import { clearAlert, raiseAlert } from "@/server/alerts/raise";
import { SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import type { QueueName, RemoteDriver, Work } from "./work";

/** How long Inngest has to start a piece of work before this process does it. */
export const GRACE_MS = 15 * SECOND_MS;

/** Events are sent again, because a cancelled agent run leaves the same work due after its event was used. */
const RESEND_MS = 5 * SECOND_MS;

const ALERT_KEY = "inngest_down";

/** When Inngest last called. It is stored in the database because Inngest may call any replica. */
const heardAtFact = defineFact("inngest.heardAtMs", z.number(), 0);

/** Each call from Inngest shows that it is alive. */
export async function noteInngestCall(core: Core): Promise<void> {
  await heardAtFact.write(core, core.clock.now().getTime());
  await clearInngestAlert(core);
}

export function clearInngestAlert(core: Core): Promise<void> {
  return clearAlert(core, ALERT_KEY);
}

interface Offer {
  atMs: number;
  sentAtMs: number;
}

/**
 * Offers due work to Inngest, and returns what Inngest does not start in time. During an outage the work is returned at
 * once but still offered, so that Inngest's next call can end the outage.
 */
export class Handover {
  private readonly offers = new Map<QueueName, Map<string, Offer>>();
  private registered = false;
  private lastError: string | null = null;
  private downSinceMs: number | null = null;

  constructor(
    private readonly core: Core,
    private readonly remote: RemoteDriver,
  ) {}

  /** Registers until it works, and again during an outage, since a restarted server may have forgotten us. */
  async register(): Promise<void> {
    if (this.registered && !(await this.isDown())) return;
    try {
      await this.remote.register();
      this.registered = true;
      this.lastError = null;
    } catch (error) {
      const message = describeError(error);
      if (message !== this.lastError)
        this.core.log.warn({ error: message }, "Could not register with Inngest");
      this.lastError = message;
    }
  }

  /** Returns the part of the due work that this process must do itself. */
  async keep(queue: QueueName, due: Work[]): Promise<Work[]> {
    const nowMs = this.core.clock.now().getTime();
    const earlier = this.offers.get(queue);
    const offered = due.map((work) => {
      const key = `${work.id}@${work.dueAt.getTime()}`;
      return { work, key, offer: earlier?.get(key) ?? { atMs: nowMs, sentAtMs: 0 } };
    });
    this.offers.set(queue, new Map(offered.map(({ key, offer }) => [key, offer])));
    if (due.length === 0) return [];

    const unsent = offered.filter(
      ({ offer }) => this.registered && Math.abs(nowMs - offer.sentAtMs) >= RESEND_MS,
    );
    for (const { offer } of unsent) offer.sentAtMs = nowMs;
    // The send is not awaited, so that a hanging Inngest server cannot delay the overdue work.
    if (unsent.length > 0)
      void this.send(
        queue,
        unsent.map(({ work }) => work),
      );
    if (await this.isDown()) return due;

    const overdue = offered.filter(({ offer }) => Math.abs(nowMs - offer.atMs) >= GRACE_MS);
    const heardAtMs = overdue.length > 0 ? await heardAtFact.read(this.core) : nowMs;
    // Inngest is down only if it has not called since the offer. Otherwise it is working through a backlog.
    if (overdue.some(({ offer }) => offer.atMs > heardAtMs)) {
      await this.markDown(this.lastError ?? `It left due work unstarted for ${GRACE_MS / SECOND_MS} s`);
    }
    return overdue.map(({ work }) => work);
  }

  private async send(queue: QueueName, work: Work[]): Promise<void> {
    try {
      await this.remote.send(queue, work);
    } catch (error) {
      if (this.downSinceMs !== null) return;
      // If even the alert cannot be stored, the work is picked up when it is overdue.
      await this.markDown(`Sending it an event failed: ${describeError(error)}`).catch(() => {});
      this.core.signals.nudge(queue);
    }
  }

  private async isDown(): Promise<boolean> {
    const { downSinceMs } = this;
    if (downSinceMs !== null && (await heardAtFact.read(this.core)) > downSinceMs) this.downSinceMs = null;
    return this.downSinceMs !== null;
  }

  private async markDown(cause: string): Promise<void> {
    const sinceMs = this.core.clock.now().getTime();
    await raiseAlert(this.core, {
      key: ALERT_KEY,
      kind: "inngest_down",
      severity: "warning",
      title: "Inngest is not running the jobs",
      detail: `${cause}. The fleet is still managed: this process does the work until Inngest calls again.`,
    });
    this.downSinceMs = sinceMs;
  }
}
