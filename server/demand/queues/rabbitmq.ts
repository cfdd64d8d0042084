import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import { firstRows, listOf } from "@/server/core/bounded";
import { SECOND_MS } from "@/server/core/clock";
import { HttpStatusError, request } from "@/server/core/http";
import { quoted, quotedList } from "../names";
import { parseReply } from "../parse";
import type { SourceNotice, SourceTools } from "../types";
import { readByName } from "./by-name";
import { CELERY_EARLY_ACK } from "./celery";
import { timeOrNull } from "./schedule";
import { type Broker, COMPLETED_WINDOW_MS, type QueueCounts, type QueueKind } from "./types";

/** The most that RabbitMQ puts on a page. */
const PAGE_SIZE = 500;

/** Celery's queues for remote control, events and delays. */
const INTERNAL = /\.pidbox$|^celeryev\.|^celery_delayed_\d+$/;

/** How Celery's workers name their subscriptions. */
const CELERY_TAG = /^None\d+$/;

/** How a queue's workers acknowledge. Celery's do so as a task starts, unless they are configured otherwise. */
type Acknowledgement = "manual" | "automatic" | "celery";

const count = z.number().min(0).max(1e9);

const listReply = z.object({
  page_count: z.number(),
  items: listOf(
    z.object({ name: z.string(), type: z.string().optional(), exclusive: z.boolean().optional() }),
    PAGE_SIZE,
  ),
});

const consumer = z.object({
  consumer_tag: z.string().optional(),
  ack_required: z.boolean().optional(),
  prefetch_count: z.number().optional(),
});

const queueReply = z.object({
  state: z.string().optional(),
  messages_ready: count.optional(),
  messages_unacknowledged: count.optional(),
  head_message_timestamp: z.number().nullable().catch(null),
  consumer_details: firstRows(consumer, 10_000).catch([]),
  message_stats: z
    .object({
      ack: z.number().catch(0),
      get_no_ack: z.number().catch(0),
      ack_details: z
        .object({ samples: listOf(z.object({ sample: z.number() }), 1_000) })
        .nullable()
        .catch(null),
    })
    .nullable()
    .catch(null),
});

export const rabbitmq: QueueKind = {
  title: "RabbitMQ",
  address: {
    schemes: ["http:", "https:"],
    example: "http://USER:PASSWORD@HOST:15672/VHOST (the management plugin's address, not amqp://)",
  },
  open: (address, tools) => readByName(rabbitBroker(address, tools)),
};

/** Takes `/VHOST`, the API's own `/PREFIX/api/queues/VHOST`, or a queue's page as a browser shows it. */
function splitAddress(address: string): { prefix: string; vhost: string | null } {
  const { pathname, hash } = new URL(address);
  const path = pathname.replace(/\/+$/, "");
  const api = /^(.*)\/api(?:\/(?:queues|vhosts)(?:\/([^/]+).*)?)?$/.exec(path);
  const [prefix, vhost] = hash
    ? [path, /^#\/queues\/([^/]+)/.exec(hash)?.[1]]
    : api
      ? [api[1], api[2]]
      : ["", path.slice(1)];
  return { prefix: prefix ?? "", vhost: vhost ? percentDecoded(vhost) : null };
}

function rabbitBroker(address: string, tools: SourceTools): Broker {
  const { prefix, vhost: given } = splitAddress(address);
  let vhost: string | undefined;
  // A worker unsubscribes before it finishes its last job, so remember how it acknowledges.
  const lastSeen = new Map<string, Acknowledgement>();

  async function get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const url = new URL(`${prefix}/api/${path}`, address);
    return parseReply(await request(tools.fetch, url).catch(explain), schema);
  }

  /** RabbitMQ gives the same answer for a missing queue and a missing virtual host, so check the host first. */
  async function queuesPath(): Promise<string> {
    if (vhost === undefined) {
      const hosts = await get("vhosts?columns=name", listOf(z.object({ name: z.string() }), 10_000));
      const names = hosts.map(({ name }) => name);
      const wanted = given ?? (names.length === 1 ? names[0] : undefined) ?? "/";
      if (!names.includes(wanted)) {
        throw new Error(
          `its user has no virtual host ${quoted(wanted)}. It has ${quotedList(names) || "none"}`,
        );
      }
      vhost = wanted;
    }
    return `queues/${encodeURIComponent(vhost)}`;
  }

  return {
    async list() {
      const query = `page=1&page_size=${PAGE_SIZE}&disable_stats=true&columns=name,type,exclusive`;
      const { items, page_count } = await get(`${await queuesPath()}?${query}`, listReply);
      // A stream keeps its messages after they are read, so its length is no backlog.
      const queues = items.filter(
        ({ name, type, exclusive }) => type !== "stream" && !exclusive && !INTERNAL.test(name),
      );
      return { names: queues.map(({ name }) => name), complete: page_count <= 1 };
    },
    async count(name, _now, { celery_acks_late }) {
      const query = `msg_rates_age=${COMPLETED_WINDOW_MS / SECOND_MS}&msg_rates_incr=5`;
      const path = `${await queuesPath()}/${encodeURIComponent(name)}?${query}`;
      try {
        const queue = await get(path, queueReply);
        const seen = acknowledgementOf(queue) ?? lastSeen.get(name) ?? "manual";
        lastSeen.set(name, seen);
        return toCounts(name, queue, seen === "celery" && celery_acks_late ? "manual" : seen);
      } catch (error) {
        if (!(error instanceof HttpStatusError && error.status === 404)) throw error;
        // Check again that the virtual host still exists before calling the queue missing.
        vhost = undefined;
        await queuesPath();
        return null;
      }
    },
    close: () => {},
  };
}

function explain(error: unknown): never {
  if (!(error instanceof HttpStatusError) || error.status !== 401) throw error;
  throw new Error(
    error.body.includes("Not management user")
      ? "the user in QUEUE_URL needs the `management` or `monitoring` tag"
      : "it refused the user name or password in QUEUE_URL",
    { cause: error },
  );
}

/** How the workers acknowledge, or null if nothing shows it. A worker that polls shows only in the totals. */
function acknowledgementOf({
  consumer_details: consumers,
  message_stats: totals,
}: z.infer<typeof queueReply>): Acknowledgement | null {
  if (consumers.some(({ ack_required }) => ack_required === false)) return "automatic";
  if (consumers.some(({ consumer_tag = "" }) => CELERY_TAG.test(consumer_tag))) return "celery";
  if (consumers.length > 0) return "manual";
  return totals && totals.get_no_ack > totals.ack ? "automatic" : null;
}

function toCounts(
  name: string,
  queue: z.infer<typeof queueReply>,
  acknowledgement: Acknowledgement,
): QueueCounts {
  if (/^(down|crashed|stopped|minority)$/.test(queue.state ?? "")) {
    throw new Error(`the queue ${quoted(name)} is out of service (${queue.state})`);
  }
  if (queue.messages_ready === undefined) {
    throw new Error(
      `it has no figures for ${quoted(name)}: the queue is seconds old, or the management plugin's statistics are off`,
    );
  }
  const acknowledges = acknowledgement === "manual";
  const acks = queue.message_stats?.ack_details?.samples.map(({ sample }) => sample) ?? [];
  // Publishers stamp in seconds by the protocol, and in milliseconds by a common mistake.
  const stamp = queue.messages_ready > 0 ? timeOrNull(queue.head_message_timestamp ?? 0) : null;
  return {
    name,
    waiting: queue.messages_ready,
    running: acknowledges ? (queue.messages_unacknowledged ?? null) : null,
    waitingSinceMs: stamp && (stamp < 1e11 ? stamp * SECOND_MS : stamp),
    completedLast15m: acknowledges && acks.length > 0 ? Math.max(...acks) - Math.min(...acks) : null,
    upcoming: [],
    paused: false,
    notices: consumerNotices(name, queue.consumer_details, acknowledgement),
  };
}

function consumerNotices(
  name: string,
  consumers: z.infer<typeof consumer>[],
  acknowledgement: Acknowledgement,
): SourceNotice[] {
  if (acknowledgement === "celery") return [CELERY_EARLY_ACK];
  if (acknowledgement === "automatic") {
    const message = `A worker of ${quoted(name)} uses automatic acknowledgement, so its running jobs are not seen, and are lost with its machine.`;
    return [
      {
        code: "early_ack",
        status: "warn",
        message,
        fix: "Have it acknowledge each job when the job is done.",
      },
    ];
  }
  if (!consumers.some(({ prefetch_count }) => prefetch_count === 0)) return [];
  const message = `A worker of ${quoted(name)} has no prefetch limit of its own, so it may take every job, and then none seems to wait.`;
  return [
    {
      code: "hoarding",
      status: "warn",
      message,
      fix: "Set its prefetch count to the number of jobs that it runs at once.",
    },
  ];
}
