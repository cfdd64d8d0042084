import { createHmac } from "node:crypto";
import type { Channel } from "./types";

const BASE64_PREFIX = "whsec_";

/** JSON for the operator's own code, signed as the Standard Webhooks specification lays down. */
export const webhook: Channel = {
  label: "Webhook",
  variable: "FLEETWARDEN_WEBHOOK_URL",
  address: (config) => config.webhookUrl,
  format({ id, event, alert, link, sentAt, mode, rehearsal }, _address, { webhookSecret }) {
    if (!webhookSecret) throw new Error("FLEETWARDEN_WEBHOOK_SECRET is not set");
    const { raisedAt, clearedAt, ...fields } = alert;
    const body = JSON.stringify({
      type: `alert.${event}`,
      timestamp: sentAt,
      data: { ...fields, raised_at: raisedAt, cleared_at: clearedAt, link, mode, rehearsal },
    });
    const seconds = Math.floor(sentAt.getTime() / 1_000);
    const key = webhookSecret.startsWith(BASE64_PREFIX)
      ? Buffer.from(webhookSecret.slice(BASE64_PREFIX.length), "base64")
      : webhookSecret;
    const signature = createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64");
    return {
      body,
      headers: {
        "webhook-id": id,
        "webhook-timestamp": String(seconds),
        "webhook-signature": `v1,${signature}`,
      },
    };
  },
};
