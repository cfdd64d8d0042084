import type { DemandSource, SourceDefinition, SourceTools } from "../types";
import { bullmq } from "./bullmq";
import { celery } from "./celery";
import { rabbitmq } from "./rabbitmq";
import { rq } from "./rq";
import { sql } from "./sql";
import type { QueueKind, QueueReader, QueueSettings } from "./types";

type KindName = NonNullable<QueueSettings["queue_kind"]>;

const KINDS: Record<KindName, QueueKind> = { bullmq, celery, rq, rabbitmq, sql };

export const queue: SourceDefinition = {
  help: "A queue of the kind in `queue_kind`: `redis://`, `rediss://`, RabbitMQ's management address, or `postgres://`. Beside another source it is ignored. `QUEUE_URL_NAME` gives the pool NAME an address of its own.",
  // The valid form depends on `queue_kind`, so a bad address fails each reading instead of stopping the server.
  checkAddress: () => {},
  open: queueSource,
};

/** The queues that Fleetwarden reads by itself (docs/queues.md). `variable` is the one that holds the address. */
export function queueSource(address: string, tools: SourceTools, variable = "QUEUE_URL"): DemandSource {
  const readers = new Map<string | undefined, { kind: QueueKind; reader: QueueReader }>();
  const forget = (pool?: string): void => {
    readers.get(pool)?.reader.close();
    readers.delete(pool);
  };
  return {
    troubleshooting: `Check \`${variable}\`, \`queue_kind\` and \`queue_names\` against docs/queues.md.`,
    cordonDelaySeconds: 0,
    async read(now, settings, share) {
      const kind = chosenKind(address, settings.queue_kind, variable);
      try {
        const pool = share?.pool;
        if (readers.get(pool)?.kind !== kind) forget(pool);
        const reader = readers.get(pool)?.reader ?? kind.open(address, tools);
        readers.set(pool, { kind, reader });
        return await reader.read(now, settings, share?.except);
      } catch (cause) {
        const where = variable === "QUEUE_URL" ? "" : ` at ${variable}`;
        throw new Error(`${kind.title}${where} could not be read`, { cause });
      }
    },
    forget,
    async close() {
      for (const { reader } of readers.values()) reader.close();
    },
  };
}

/** No message quotes the address, which holds a password. */
function chosenKind(address: string, name: KindName | null, variable: string): QueueKind {
  const scheme = /^[\w+]+:/.exec(address)?.[0].toLowerCase() ?? "";
  const kind = name && KINDS[name];
  if (!kind) {
    const fitting = Object.entries(KINDS).filter(([, each]) => each.address.schemes.includes(scheme));
    const choices = (fitting.length > 0 ? fitting : Object.entries(KINDS)).map(([each]) => each);
    throw new Error(`${variable} is set, but queue_kind is not. Set it to ${choices.join(" or ")}.`);
  }
  // A PostgreSQL socket's address has a user and no host, which `URL` refuses.
  if (kind.address.schemes.includes(scheme) && URL.canParse(address.replace("@/", "@socket/"))) return kind;
  throw new Error(
    `With queue_kind ${name}, ${variable} must look like ${kind.address.example}, with special characters in the password percent-encoded.`,
  );
}
