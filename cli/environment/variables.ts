import { z } from "zod";
import { describeError } from "@/server/core/errors";
import { SOURCES, type SourceAddresses, type SourceVariable } from "@/server/demand/source";
import type { SourceDefinition } from "@/server/demand/types";
import { DOCKER_HUB, registryName } from "@/server/instances/image-registry";
import { TUNNELLED_LISTENER_PORT } from "@/server/instances/on-machine";
import { parseTunnels } from "@/server/ssh/tunnels";
import { STORAGE_PROXY_PORT } from "@/server/workloads/curio/storage";

export interface Variable {
  schema: z.ZodType;
  /** For the manual. */
  help: string;
  /** The whole value is kept out of logs, replies and prompts. A password inside an address always is. */
  secret?: true;
}

// No error message in these schemas may quote the value, which could be a secret.
const text = z.string();
const key = text.regex(/^[\x21-\x7e]+$/, "must be one word of ASCII, with no spaces");
const host = text.regex(
  /^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i,
  "must be an IP address or a host name, without a port",
);

const port = text
  .refine((value) => /^\d{1,5}$/.test(value) && Number(value) <= 65_535, "must be a port number up to 65535")
  .transform(Number);

const address = text.refine((value) => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value), {
  error: "must be an address that starts with http:// or https://",
  abort: true,
});

const baseAddress = address.transform((value) => value.replace(/\/+$/, ""));

const origin = address
  .refine((value) => new URL(value).href === `${new URL(value).origin}/`, {
    error: "must be only a scheme, a host and perhaps a port, without a path such as /api",
  })
  .transform((value) => new URL(value).origin);

const postgresAddress = text.refine(
  // A Unix socket's address has a user but no host, which `URL` refuses, so a dummy host is added.
  (value) => /^postgres(ql)?:\/\//.test(value) && URL.canParse(value.replace("@/", "@socket/")),
  "must look like postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters in the password percent-encoded",
);

function sourceAddress({ checkAddress }: SourceDefinition): z.ZodString {
  if (!checkAddress) return address;
  return text.superRefine((value, context) => {
    try {
      checkAddress(value);
    } catch (error) {
      context.addIssue(`cannot be read: ${describeError(error).replace(/\.$/, "")}`);
    }
  });
}

const tunnels = text.transform((value, context) => {
  try {
    return parseTunnels(value, [TUNNELLED_LISTENER_PORT, STORAGE_PROXY_PORT]);
  } catch (error) {
    context.addIssue(`cannot be read: ${describeError(error)}`);
    return z.NEVER;
  }
});

const registry = text
  .transform((value) => registryName(value.replace(/^https?:\/\/|(?:\/v[12])?\/*$/gi, "")))
  .pipe(text.regex(/^[\w.-]+(?::\d{1,5})?$/, "must be a registry's host, such as ghcr.io, without a path"));

const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

const server = {
  PORT: { schema: port.prefault("3000"), help: "The port of the console and the API. 0 picks a free one." },
  FLEETWARDEN_HOST: { schema: host.prefault("127.0.0.1"), help: "The address that they listen on." },
  FLEETWARDEN_TOKEN: {
    schema: text.regex(/^[\x20-\x7e]+$/, "must be ASCII, because it travels in a header").optional(),
    secret: true,
    help: "The operator's token. Unset, one is generated and kept, and a sign-in link is printed.",
  },
  FLEETWARDEN_PUBLIC_URL: {
    schema: origin.optional(),
    help: "The console's address behind a proxy or VPN: an allowed host, and the base of links in alerts.",
  },
  FLEETWARDEN_URL: {
    schema: origin.optional(),
    help: "For commands: the server to talk to, if it is not this machine's. They sign in with `FLEETWARDEN_TOKEN`.",
  },
  FLEETWARDEN_DATA_DIR: {
    schema: text.optional(),
    help: "Where the embedded database and the sandbox are kept. Unset, it is `fleetwarden` in the user's data directory.",
  },
  DATABASE_URL: {
    schema: postgresAddress.optional(),
    help: "PostgreSQL, in place of the embedded database. It holds live data only: the sandbox never uses it.",
  },
  FLEETWARDEN_LOG_LEVEL: {
    schema: text
      .toLowerCase()
      .pipe(z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(", ")}`))
      .prefault("info"),
    help: "`debug`, `info`, `warn`, `error` or `silent`. Logs go to stderr, as JSON lines unless it is a terminal.",
  },
} satisfies Record<string, Variable>;

const marketplace = {
  VAST_API_KEY: {
    schema: key.optional(),
    secret: true,
    help: "A key means live mode. No key means the sandbox.",
  },
  VAST_URL: {
    schema: origin.prefault("https://console.vast.ai"),
    help: "vast.ai's origin, without `/api`. A reply must come within 30 s, in at most 8 MiB.",
  },
  FLEETWARDEN_SSH_KEY: {
    schema: text.optional(),
    help: "The path of a private key for diagnosis. Unset, one is generated, kept in the database and attached to each rental.",
  },
} satisfies Record<string, Variable>;

/** At most one of these may be set. */
const DEMAND_VARIABLES = Object.fromEntries(
  Object.entries(SOURCES).map(([name, source]) => [
    name,
    { schema: sourceAddress(source).optional(), help: source.help },
  ]),
) as Record<SourceVariable, { schema: z.ZodOptional<z.ZodString>; help: string }>;

const model = {
  OPENAI_MODEL: { schema: text.optional(), help: "The model's name. Setting it turns the agent on." },
  OPENAI_BASE_URL: {
    schema: baseAddress.optional(),
    help: "Any OpenAI-compatible server. Unset, it is OpenAI.",
  },
  OPENAI_API_KEY: { schema: key.optional(), secret: true, help: "Its key, if it needs one." },
} satisfies Record<string, Variable>;

const workers = {
  FLEETWARDEN_WORKER_PORT: {
    schema: port.prefault("1235"),
    help: "The port of a second listener, which serves only the worker protocol.",
  },
  FLEETWARDEN_WORKER_HOST: { schema: host.prefault("127.0.0.1"), help: "The address that it listens on." },
  FLEETWARDEN_WORKER_URL: {
    schema: baseAddress.optional(),
    help: "The address at which rented machines reach it. Unset, those with `worker_command` reach it through our tunnel.",
  },
  FLEETWARDEN_TUNNELS: {
    schema: tunnels.prefault(""),
    help: "`PORT:HOST:PORT`, comma-separated: a port on each rental's loopback, and where Fleetwarden connects it. See [tunnels](tunnels.md).",
  },
  FLEETWARDEN_REGISTRY: {
    schema: registry.prefault(DOCKER_HUB),
    help: "The registry of a [private image](workers.md#private-images). The login is sent only with its images.",
  },
  FLEETWARDEN_REGISTRY_USER: { schema: key.optional(), help: "The user that logs in to it." },
  FLEETWARDEN_REGISTRY_TOKEN: {
    schema: key.optional(),
    secret: true,
    help: "That user's token. Every host can read it, so let it pull the image and do nothing else.",
  },
} satisfies Record<string, Variable>;

const alerts = {
  FLEETWARDEN_SLACK_URL: { schema: address.optional(), secret: true, help: "A Slack incoming webhook." },
  FLEETWARDEN_DISCORD_URL: { schema: address.optional(), secret: true, help: "A Discord webhook." },
  FLEETWARDEN_NTFY_URL: { schema: address.optional(), secret: true, help: "An ntfy topic's address." },
  FLEETWARDEN_WEBHOOK_URL: {
    schema: address.optional(),
    secret: true,
    help: "Gets each alert as signed JSON.",
  },
  FLEETWARDEN_WEBHOOK_SECRET: {
    schema: text.optional(),
    secret: true,
    help: "Signs those calls. Required with `FLEETWARDEN_WEBHOOK_URL`.",
  },
  FLEETWARDEN_HEARTBEAT_URL: {
    schema: address.optional(),
    secret: true,
    help: "Called while the fleet is being managed, so that an outside monitor notices when it is not. The sandbox never calls it.",
  },
} satisfies Record<string, Variable>;

/** inngest/options.ts checks how these go together. */
const inngest = {
  INNGEST_DEV: {
    schema: text.optional(),
    help: "`1`, or the address of Inngest's dev server. Its calls are unsigned, so the console must listen on loopback.",
  },
  INNGEST_BASE_URL: { schema: baseAddress.optional(), help: "A self-hosted Inngest server." },
  INNGEST_EVENT_KEY: { schema: key.optional(), secret: true, help: "Lets Fleetwarden send it events." },
  INNGEST_SIGNING_KEY: { schema: key.optional(), secret: true, help: "Proves that a call comes from it." },
  INNGEST_SERVE_ORIGIN: {
    schema: origin.optional(),
    help: "Where it reaches Fleetwarden, if not at the console's address. This host is allowed too.",
  },
} satisfies Record<string, Variable>;

/** The variables, by the heading under which the manual lists them. */
export const VARIABLE_GROUPS: Record<string, Record<string, Variable>> = {
  Server: server,
  "vast.ai": marketplace,
  "Demand source (one of these)": DEMAND_VARIABLES,
  Model: model,
  Workers: workers,
  "Alert addresses": alerts,
  Inngest: inngest,
};

export const VARIABLES = {
  ...server,
  ...marketplace,
  ...DEMAND_VARIABLES,
  ...model,
  ...workers,
  ...alerts,
  ...inngest,
};

/** `QUEUE_URL_NAME` is the queue of the pool NAME. */
export type Environment = {
  [Name in keyof typeof VARIABLES]: z.output<(typeof VARIABLES)[Name]["schema"]>;
} & SourceAddresses;
