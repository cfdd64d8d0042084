import { createHmac } from "node:crypto";
import type { Channel } from "./types";

const BASE64_PREFIX = "whsec_";

const BASE64 = /^[A-Za-z0-9+/]{4,}={0,2}$/;

/** JSON for the operator's own code, signed as the Standard Webhooks specification lays down. */
export const webhook: Channel = {
  label: "Webhook",
  variable: "FLEETWARDEN_WEBHOOK_URL",
  tracksIncidents: true,
  address: (config) => config.webhookUrl,
  format({ id, event, alert, link, sentAt, mode, rehearsal }, _address, { webhookSecret }) {
    if (!webhookSecret) throw new Error("FLEETWARDEN_WEBHOOK_SECRET is not set");
    const { raisedAt, clearedAt, acknowledgedBy = null, ...fields } = alert;
    const body = JSON.stringify({
      type: `alert.${event}`,
      timestamp: sentAt,
      data: {
        ...fields,
        raised_at: raisedAt,
        cleared_at: clearedAt,
        acknowledged_by: acknowledgedBy,
        link,
        mode,
        rehearsal,
      },
    });
    const seconds = Math.floor(sentAt.getTime() / 1_000);
    const signatures = keysOf(webhookSecret).map((key) =>
      createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64"),
    );
    return {
      body,
      headers: {
        "webhook-id": id,
        "webhook-timestamp": String(seconds),
        "webhook-signature": signatures.map((signature) => `v1,${signature}`).join(" "),
      },
    };
  },
};

/**
 * The official libraries read a secret as base64, with or without the prefix, while other receivers take one without it
 * as it stands. A secret that can be read both ways signs twice, which the specification allows.
 */
function keysOf(secret: string): (string | Buffer)[] {
  if (secret.startsWith(BASE64_PREFIX)) return [Buffer.from(secret.slice(BASE64_PREFIX.length), "base64")];
  return BASE64.test(secret) ? [secret, Buffer.from(secret, "base64")] : [secret];
}
