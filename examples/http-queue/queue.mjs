// A job queue in memory, with the one route that Fleetwarden needs: GET /demand.
// It has no authentication. Keep it on loopback or a private network.
import { createServer } from "node:http";

const SILENT_MS = Number(process.env.SILENT_SECONDS ?? 60) * 1_000;
const MAX_JOBS_AT_ONCE = 10_000;

/** @type {{ id: number, postedAt: number }[]} */
const waiting = [];
/** @type {Map<string, { seenAt: number, job?: { id: number, postedAt: number } }>} */
const workers = new Map();
/** @type {{ worker: string, at: number }[]} */
let finished = [];
let nextId = 1;

/** @returns {object} The reply that `DEMAND_URL` must give. */
function demand() {
  const now = Date.now();
  // A dead worker must leave the list, and its job must count as waiting again.
  for (const [id, { seenAt, job }] of workers) {
    if (now - seenAt < SILENT_MS) continue;
    workers.delete(id);
    if (job) waiting.unshift(job);
  }
  finished = finished.filter(({ at }) => now - at < 15 * 60_000);
  return {
    pending: waiting.length,
    oldest_pending_seconds: waiting[0] ? (now - waiting[0].postedAt) / 1_000 : null,
    completed_last_15m: finished.length,
    workers: [...workers].map(([id, { job }]) => ({
      id,
      running: job ? 1 : 0,
      completed_last_15m: finished.filter(({ worker }) => worker === id).length,
    })),
  };
}

/**
 * A worker's only call: it is alive, it may have finished its job, and it may want another.
 * @param {string} id
 * @param {URLSearchParams} query
 * @returns {{ job: number | null }} The job that it now holds.
 */
function poll(id, query) {
  let job = workers.get(id)?.job;
  if (job && query.get("done") === String(job.id)) {
    finished.push({ worker: id, at: Date.now() });
    job = undefined;
  }
  if (query.get("draining") !== "true") job ??= waiting.shift();
  workers.set(id, { seenAt: Date.now(), job });
  return { job: job?.id ?? null };
}

const server = createServer((request, response) => {
  const [path, search] = (request.url ?? "").split("?");
  const query = new URLSearchParams(search);
  const route = `${request.method} ${path}`;
  const count = Number(query.get("count") ?? 1);
  const worker = query.get("worker");

  if (route === "GET /demand") response.end(JSON.stringify(demand()));
  else if (route === "POST /poll" && worker) response.end(JSON.stringify(poll(worker, query)));
  else if (route === "POST /jobs" && count >= 1 && count <= MAX_JOBS_AT_ONCE) {
    for (let added = 0; added < count; added++) waiting.push({ id: nextId++, postedAt: Date.now() });
    response.end(JSON.stringify({ pending: waiting.length }));
  } else response.writeHead(400).end("Try GET /demand, POST /jobs?count=N or POST /poll?worker=ID\n");
});

server.listen(Number(process.env.QUEUE_PORT ?? 8080), process.env.QUEUE_HOST ?? "127.0.0.1", () => {
  const { address, port } = server.address();
  console.log(`DEMAND_URL=http://${address}:${port}/demand`);
});
