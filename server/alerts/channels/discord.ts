import { truncate } from "@/server/core/text";
import type { Channel } from "./types";

const MAX_TITLE_CHARACTERS = 256;
const MAX_DESCRIPTION_CHARACTERS = 4_096;

const COLOURS = { info: 0x3b82f6, warning: 0xf59e0b, critical: 0xdc2626, cleared: 0x16a34a };

export const discord: Channel = {
  label: "Discord",
  variable: "FLEETWARDEN_DISCORD_URL",
  address: (config) => config.discordUrl,
  format({ headline, alert, link, event }) {
    // Discord refuses a whole message whose link has a host without a dot, so such a link goes as text.
    const isLinkable = /\.[^.]/.test(new URL(link).hostname);
    const embed = {
      title: truncate(escaped(headline), MAX_TITLE_CHARACTERS),
      description: truncate(escaped(alert.detail), MAX_DESCRIPTION_CHARACTERS) || undefined,
      ...(isLinkable ? { url: link } : { footer: { text: link } }),
      color: COLOURS[event === "cleared" ? "cleared" : alert.severity],
    };
    return {
      body: JSON.stringify({ username: "Fleetwarden", allowed_mentions: { parse: [] }, embeds: [embed] }),
    };
  },
};

/** Escapes Markdown, as Discord has no plain-text field. `#` and `-` matter only at the start of a line. */
function escaped(text: string): string {
  return text.replace(/[\\*_~`|<>[\]@]|:(?=\/\/)|(?<=^ *)[#-]/gm, "\\$&");
}
