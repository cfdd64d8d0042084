import type { Config } from "@/server/core/config";
import type { AlertEvent, Severity } from "@/server/db/types";

/** What a channel is told. Its text may quote a host or a model, so each channel must keep it from being markup. */
export interface Message {
  /** The same on every attempt, so that a receiver can drop a duplicate. */
  id: string;
  event: AlertEvent | "test";
  /** The title, with the event and the severity in words. */
  headline: string;
  link: string;
  sentAt: Date;
  mode: Config["mode"];
  rehearsal: boolean;
  alert: {
    id: number | null;
    key: string;
    kind: string;
    severity: Severity;
    title: string;
    detail: string;
    raisedAt: Date;
    clearedAt: Date | null;
    acknowledgedBy?: string | null;
  };
}

export interface Post {
  body: string;
  /** Headers to send in addition to the JSON content type. */
  headers?: Record<string, string>;
  /** Where to post, if not to the configured address. */
  url?: URL;
}

export interface Channel {
  label: string;
  /** The environment variable that turns the channel on. */
  variable: string;
  /** Its receiver may keep an incident open, so it also hears of acknowledgements and of the end of a one-off message. */
  tracksIncidents?: true;
  address(config: Config["alerts"]): string | null;
  format(message: Message, address: string, config: Config["alerts"]): Post;
}
