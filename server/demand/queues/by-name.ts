import { missingName, slipGuard } from "../names";
import type { DemandReading, SourceNotice } from "../types";
import { addUp } from "./add-up";
import type { Broker, QueueCounts, QueueReader, QueueSettings } from "./types";

/** As many as `queue_names` takes. */
export const MAX_QUEUES = 100;

const NO_QUEUES: SourceNotice = {
  code: "no_queues",
  status: "warn",
  message: "The server at `QUEUE_URL` has no queue of this kind yet.",
  fix: "If it should have one, check `queue_kind`, `queue_prefix`, and the database or virtual host in the address.",
};

/** Reads the queues of `queue_names` from a broker, or all that it has and no other pool names. */
export function readByName(broker: Broker): QueueReader {
  const refuseSlip = slipGuard();

  async function readAll(
    now: Date,
    settings: QueueSettings,
    except: readonly string[],
  ): Promise<DemandReading> {
    const { names: listed, complete } = await broker.list(settings);
    const names = listed.filter((name) => !except.includes(name));
    if (names.length > MAX_QUEUES) {
      throw new Error(`it has more than ${MAX_QUEUES} queues. Name the ones to serve in queue_names`);
    }
    const queues = await Promise.all(names.map((name) => broker.count(name, now, settings)));
    const reading = addUp(queues.filter(exists), now);
    if (!complete && reading.pending === 0) {
      throw new Error("not all of its queues have been found. Name the ones to serve in queue_names");
    }
    return listed.length > 0 ? reading : { ...reading, notices: [NO_QUEUES] };
  }

  async function readNamed(now: Date, settings: QueueSettings): Promise<DemandReading> {
    const names = [...new Set(settings.queue_names)];
    const queues = await Promise.all(names.map((name) => broker.count(name, now, settings)));
    const reading = addUp(queues.filter(exists), now);
    const absent = names.filter((_, index) => !queues[index]);
    if (absent.length === 0) return reading;

    // The list only improves the message, so a broker user without the right to list can still read.
    const listed = await broker.list(settings).catch(() => ({ names: [], complete: false }));
    const others = listed.names.filter((name) => !names.includes(name));
    const missing = absent.map((name) => missingName("queue", name, others));
    if (absent.length === names.length) refuseSlip(missing, now);
    const isBare = listed.complete && listed.names.length === 0 && absent.length === names.length;
    const notices = [...missing.map(({ notice }) => notice), ...(isBare ? [NO_QUEUES] : [])];
    return { ...reading, notices: [...notices, ...(reading.notices ?? [])] };
  }

  return {
    read: (now, settings, except = []) =>
      settings.queue_names.length > 0 ? readNamed(now, settings) : readAll(now, settings, except),
    close: () => broker.close(),
  };
}

function exists(queue: QueueCounts | null): queue is QueueCounts {
  return queue !== null;
}
