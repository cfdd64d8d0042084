import type { Config } from "@/server/core/config";

/** A live installation that has no alert channel, and no address outside this machine. */
export function simulatedConfig(): Config {
  return {
    mode: "live",
    runner: "embedded",
    publicUrl: "http://127.0.0.1:3000",
    workerUrl: "http://127.0.0.1:1235",
    vastUrl: "http://127.0.0.1:9",
    tunnels: [],
    queueSources: { shared: "DEMAND_URL", own: {} },
    registryLogin: null,
    sandboxUrl: null,
    rehearsal: false,
    alerts: {
      slackUrl: null,
      discordUrl: null,
      ntfyUrl: null,
      webhookUrl: null,
      webhookSecret: null,
      heartbeatUrl: null,
    },
  };
}
