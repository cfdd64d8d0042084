/** A port on each rental's loopback, and where Fleetwarden connects it. */
export interface Tunnel {
  rentalPort: number;
  host: string;
  port: number;
}

/** The login for private images. */
export interface RegistryLogin {
  registry: string;
  user: string;
  token: string;
}

/** Which variable each pool's queue is read from. Variables that hold the same address go by one name. */
export interface QueueSources {
  /** For pools that have no address of their own. Null when none is set. */
  shared: string | null;
  /** By pool, for those that have a `QUEUE_URL_NAME`. */
  own: Record<string, string>;
}

/** The part of the environment that the server reads. Clients get their addresses and keys when they are built. */
export interface Config {
  mode: "sandbox" | "live";
  /** True when workers on this computer serve the operator's real queue. `mode` is then "sandbox". */
  rehearsal: boolean;
  runner: "embedded" | "inngest";
  /** The console's address, without a trailing slash: the base of links in alerts. */
  publicUrl: string;
  /** Where workers reach the worker listener; null when the operator has not said. */
  workerUrl: string | null;
  /** vast.ai's origin, at which an unattended machine destroys itself. */
  vastUrl: string;
  tunnels: Tunnel[];
  queueSources: QueueSources;
  registryLogin: RegistryLogin | null;
  /** The sandbox's control address; null in live mode and in a rehearsal. */
  sandboxUrl: string | null;
  alerts: {
    slackUrl: string | null;
    discordUrl: string | null;
    ntfyUrl: string | null;
    webhookUrl: string | null;
    webhookSecret: string | null;
    heartbeatUrl: string | null;
  };
}
