import { truncate } from "@/server/core/text";
import type { Channel } from "./types";

const MAX_HEADER_CHARACTERS = 150;

/** An incoming webhook. `plain_text` blocks carry no mentions, links or formatting. */
export const slack: Channel = {
  label: "Slack",
  variable: "FLEETWARDEN_SLACK_URL",
  address: (config) => config.slackUrl,
  format({ headline, alert, link }) {
    const plain = (text: string): object => ({ type: "plain_text", text, emoji: false });
    const blocks = [
      { type: "header", text: plain(truncate(headline, MAX_HEADER_CHARACTERS)) },
      ...(alert.detail ? [{ type: "section", text: plain(alert.detail) }] : []),
      { type: "section", text: { type: "mrkdwn", text: `<${escaped(link)}|Open Fleetwarden>` } },
    ];
    // The top-level text is the phone's notification, where `<!channel>` would ping.
    return { body: JSON.stringify({ text: escaped(headline), mrkdwn: false, unfurl_links: false, blocks }) };
  },
};

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
