import { truncate } from "@/server/core/text";
import type { Channel } from "./types";

/** ntfy's limit is 4,096 bytes, and a UTF-16 unit takes up to three. */
const MAX_MESSAGE_CHARACTERS = 1_300;

const LOOKS = {
  info: { priority: 3, tags: ["information_source"] },
  warning: { priority: 4, tags: ["warning"] },
  critical: { priority: 5, tags: ["rotating_light"] },
  cleared: { priority: 3, tags: ["white_check_mark"] },
};

/** The configured address names a topic. We post JSON to the server's root, so no text goes in a header. */
export const ntfy: Channel = {
  label: "ntfy",
  variable: "FLEETWARDEN_NTFY_URL",
  address: (config) => config.ntfyUrl,
  format({ headline, alert, link, event }, address) {
    const url = new URL(address);
    const segments = url.pathname.split("/").filter(Boolean);
    const topic = segments.pop();
    if (!topic) throw new Error("the address must end in a topic, as in https://ntfy.sh/TOPIC");
    url.pathname = `${segments.join("/")}/`;
    const body = {
      topic,
      title: headline,
      message: truncate(alert.detail || alert.title, MAX_MESSAGE_CHARACTERS),
      click: link,
      ...LOOKS[event === "cleared" ? "cleared" : alert.severity],
    };
    return { url, body: JSON.stringify(body) };
  },
};
