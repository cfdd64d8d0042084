import { SECOND_MS } from "@/server/core/clock";
import { hostLog } from "@/sim/hosts/logs";
import { conditionOf } from "./condition";
import { faultOf } from "./faults";
import type { WorldOptions } from "./options";
import type { Phase, Rental, WorldState } from "./state";
import { hasWatch, hearFromFleetwarden, isSupervised } from "./watch";

const TIMEOUT_MS = 5 * SECOND_MS;

/** How many of the protocol's four calls a worker has to have made by each phase. */
const CALLS_DUE: Record<Phase, number> = { loading: 0, stopped: 0, parameters: 1, benchmark: 2, running: 4 };

/** Faults that leave nothing running that could call the listener. */
const MUTE = new Set(["killed", "setup_died", "tunnel_down"]);

interface Speaker {
  state: WorldState;
  options: WorldOptions;
  rental: Rental;
  /** The protocol state from when these calls began. A reboot meanwhile gives the rental a new one. */
  protocol: Rental["protocol"];
  fetch: typeof fetch;
}

/**
 * Makes the calls to the worker listener that are due from a rental, with the address and token in its
 * environment. A call that fails is made again next time, as a real worker would.
 */
export async function speak(
  state: WorldState,
  options: WorldOptions,
  rental: Rental,
  fetcher: typeof fetch,
): Promise<void> {
  const mute = rental.offline || MUTE.has(faultOf(rental, state)?.kind ?? "");
  const isDown = rental.phase === "loading" || rental.phase === "stopped";
  if (mute || isDown || !rental.env.FLEETWARDEN_WORKER_URL) return;
  const speaker = { state, options, rental, protocol: rental.protocol, fetch: fetcher };
  if (isSupervised(rental)) return reportAsSupervisor(speaker);
  if (hasWatch(rental)) noteContact(speaker, await call(speaker, "/contact", { method: "POST" }, {}));
  if (!options.speaksWorkerProtocol) return;
  while (speaker.protocol.callsMade < CALLS_DUE[rental.phase] && !speaker.protocol.rejected) {
    if (!(await reportStage(speaker))) return;
    speaker.protocol.callsMade++;
  }
  if (speaker.protocol.uuid === null) return;
  if (rental.phase === "running") await pollDrain(speaker);
  await pushLogs(speaker);
}

/** Whether a stage of its start-up has yet to get through to the listener. */
export function owesAStage({ protocol, phase }: Rental): boolean {
  return protocol.callsMade < CALLS_DUE[phase];
}

/** Does what worker/report.sh does, which reports again at once when the answer changes the worker's state. */
async function reportAsSupervisor(speaker: Speaker): Promise<void> {
  const { state, rental, protocol } = speaker;
  const { prover } = rental;
  const drain = protocol.drain ?? null;
  const crashing = faultOf(rental, state)?.kind === "crash_loop";
  const draining = prover.held.length > 0 ? "finishing" : "ended";
  const running = crashing ? "restarting" : rental.phase === "running" ? "ready" : "loading";
  const status = {
    state: drain === null ? running : draining,
    drain,
    crashes: crashing ? 5 : 0,
    died_on_term: drain !== null && draining === "ended" ? false : null,
  };
  const body = JSON.stringify({
    up_seconds: Math.floor((state.nowMs - rental.bootedAtMs) / SECOND_MS),
    status,
  });
  const answer = await call(
    speaker,
    "/supervisor",
    { method: "POST", body },
    { "content-type": "application/json" },
  );
  if (!answer) return;
  protocol.reported = status.state;
  noteContact(speaker, answer);
  protocol.drain = typeof answer.drain === "number" ? answer.drain : null;
  prover.draining = protocol.drain !== null;
  if (protocol.drain !== drain) await reportAsSupervisor(speaker);
}

function noteContact({ state, rental }: Speaker, answer: Answer | null): void {
  if (answer) hearFromFleetwarden(state, rental, answer.unattended_seconds ?? 0);
}

async function reportStage(speaker: Speaker): Promise<boolean> {
  const { rental, protocol } = speaker;
  const post = (path: string, body: object): Promise<Answer | null> =>
    call(
      speaker,
      path,
      { method: "POST", body: JSON.stringify(body) },
      { "content-type": "application/json" },
    );

  if (protocol.callsMade === 0) {
    const answer = await post("/register", {
      label: `C.${rental.id}`,
      min_rate: Number(rental.env.MIN_RATE ?? 0),
    });
    protocol.uuid = answer?.uuid ?? null;
    return protocol.uuid !== null;
  }
  if (protocol.callsMade === 2) {
    const answer = await post("/bench-done", { uuid: protocol.uuid, rate: rental.prover.jobsPerHour });
    protocol.rejected = answer?.passed === false;
    return answer !== null;
  }
  return (
    (await post(protocol.callsMade === 1 ? "/param-done" : "/running", { uuid: protocol.uuid })) !== null
  );
}

async function pollDrain(speaker: Speaker): Promise<void> {
  const { state, options, rental, protocol } = speaker;
  if (state.nowMs - protocol.polledAtMs < options.drainPollSeconds * SECOND_MS) return;
  protocol.polledAtMs = state.nowMs;
  const { prover } = rental;
  const answer = await call(speaker, `/drain?uuid=${protocol.uuid}`, {}, {});
  if (answer) prover.draining = answer.drain === true;
}

async function pushLogs(speaker: Speaker): Promise<void> {
  const { state, options, rental, protocol } = speaker;
  if (
    options.logPushSeconds === null ||
    state.nowMs - protocol.pushedUpToMs < options.logPushSeconds * SECOND_MS
  )
    return;
  const condition = conditionOf(state, options, rental);
  if (!condition) return;
  const fresh = hostLog(condition).filter((line) => line.atMs > protocol.pushedUpToMs);
  protocol.pushedUpToMs = condition.nowMs;
  for (const source of new Set(fresh.map((line) => line.source))) {
    const body = fresh.flatMap((line) => (line.source === source ? [`${line.text}\n`] : [])).join("");
    const headers = { "x-instance-uuid": protocol.uuid ?? "", "x-log-source": source };
    await call(speaker, "/api/log-push", { method: "POST", body }, headers);
  }
}

interface Answer {
  uuid?: string;
  passed?: boolean;
  /** A supervisor is given the number of the drain. */
  drain?: boolean | number | null;
  unattended_seconds?: number;
}

/** Null when the listener could not be reached, or refused. */
async function call(
  { rental, fetch }: Speaker,
  path: string,
  init: RequestInit,
  headers: Record<string, string>,
): Promise<Answer | null> {
  try {
    const response = await fetch(`${rental.env.FLEETWARDEN_WORKER_URL}${path}`, {
      ...init,
      headers: { ...headers, authorization: `Bearer ${rental.env.FLEETWARDEN_WORKER_TOKEN}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    return response.ok ? (JSON.parse(text || "{}") as Answer) : null;
  } catch {
    return null;
  }
}
