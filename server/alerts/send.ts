import { describeError } from "@/server/core/errors";
import { HttpStatusError, request } from "@/server/core/http";
import type { Core } from "@/server/db/core";
import { discord } from "./channels/discord";
import { ntfy } from "./channels/ntfy";
import { slack } from "./channels/slack";
import type { Channel, Message } from "./channels/types";
import { webhook } from "./channels/webhook";

export const CHANNELS: Record<string, Channel> = { slack, discord, ntfy, webhook };

/** What delivery needs of the outside world. */
export interface AlertContext extends Core {
  fetch: typeof fetch;
  shutdown: AbortSignal;
}

export interface SendFailure {
  message: string;
  /** How long the channel asked us to wait; 0 if it did not. */
  retryAfterMs: number;
}

export function configuredChannels(core: Pick<Core, "config">): string[] {
  return Object.keys(CHANNELS).filter((name) => CHANNELS[name]?.address(core.config.alerts));
}

/** Sends one message to one channel. Returns null when it was accepted. */
export async function send(
  ctx: AlertContext,
  channelName: string,
  { id, event, alert, path }: Pick<Message, "id" | "event" | "alert"> & { path: string },
): Promise<SendFailure | null> {
  const { mode, rehearsal, publicUrl, alerts } = ctx.config;
  const channel = CHANNELS[channelName];
  const address = channel?.address(alerts);
  try {
    if (!channel || !address) throw new Error("the channel is no longer configured");
    const simulated = rehearsal ? "Rehearsal · " : "Sandbox · ";
    const headline = `${mode === "sandbox" ? simulated : ""}${lead(event, alert)}: ${alert.title}`;
    const message = {
      id,
      event,
      alert,
      headline,
      mode,
      rehearsal,
      link: publicUrl + path,
      sentAt: ctx.clock.now(),
    };
    const post = channel.format(message, address, alerts);
    await request(ctx.fetch, post.url ?? address, {
      method: "POST",
      headers: { "content-type": "application/json", ...post.headers },
      body: post.body,
      // A redirect would turn the POST into a GET, and its 200 would pass for delivery.
      redirect: "manual",
    });
    return null;
  } catch (error) {
    const seconds = error instanceof HttpStatusError ? Number(error.headers.get("retry-after")) : 0;
    return {
      message: ctx.secrets.clean(describeError(error), 300),
      retryAfterMs: seconds > 0 ? seconds * 1_000 : 0,
    };
  }
}

function lead(event: Message["event"], { severity }: Message["alert"]): string {
  const raised = severity === "critical" ? "Critical" : "Warning";
  return {
    raised,
    repeated: "Still critical",
    acknowledged: "Acknowledged",
    cleared: "Cleared",
    test: "Test",
  }[event];
}
