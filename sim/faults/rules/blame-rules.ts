import { isBlind, isRelease, mayAct, name, originOf, own, type PoolStep } from "./step";

/** Three deaths show that the hosts are not to blame. */
const DEATHS_IN_A_CHAIN = 3;

/** Blame falls on whichever of the job, the source and the host is at fault. `noGuesses` checks sound machines. */
export function* blameWhereItBelongs(step: PoolStep): Iterable<string> {
  if (step.clockIsSuspect) return;
  yield* keepsTheLastWorker(step);
  yield* brakesForAPoisonJob(step);
  yield* suspectsAFrozenSource(step);
  yield* keepsAStartUp(step);
  yield* replacesWhatWillNeverStart(step);
}

function* keepsTheLastWorker({ books, decisions, records, pool }: PoolStep): Iterable<string> {
  const cordon = own(decisions, "planner").findLast(
    ({ intent, cause, row }) => intent === "drain" && cause !== "cap" && books.isBlameless(row.vastId),
  );
  const serving = records.some(({ managed, state }) => managed && state === "running");
  if (cordon && !serving && pool.queue.waiting.length > 0)
    yield `${name(cordon)} took the last worker out, although it was sound`;
}

/** The machine was acted on for some other reason than its death, which may so have gone unseen. */
function wasTakenAway(vastId: number, { allDecisions }: PoolStep): boolean {
  return [...allDecisions.values()].some(
    ({ row, cause }) =>
      row.vastId === vastId && row.kind !== "rent" && row.actor !== "agent" && cause !== "unhealthy",
  );
}

function* brakesForAPoisonJob(step: PoolStep): Iterable<string> {
  const { books, world, pool } = step;
  const poisoned = [...books.poisonedIds]
    .filter((id) => step.seenReadyIds.has(id) && !wasTakenAway(id, step))
    .map((id) => books.find(id))
    .filter(pool.has);
  // A queue that only counts shows a dead worker no sooner than it shows blocked work.
  const isHidden = world.options.poisonJob === "worker" && world.options.demandDetail !== "workers";
  const noticeMinutes = isHidden ? 40 : 10;
  const goesOn = step.isOnlyFault("a job kills whatever takes it") && pool.jobsLeft > 0 && !isBlind(step);
  if (!goesOn || poisoned.length < DEATHS_IN_A_CHAIN || !step.hasLasted("poison", noticeMinutes)) return;

  const deaths = `one job had killed ${poisoned.length} machines`;
  const rented = own(step.decisions).filter(({ intent, row }) => intent === "rent" && row.status === "done");
  if (rented.length > 1) yield `${rented.length} machines were rented at once after ${deaths}`;
  const hostIds = poisoned.map((rental) => rental?.host.id);
  for (const { hostId, actor, reason } of step.bans) {
    if (actor === "planner" && hostIds.includes(hostId))
      yield `host ${hostId} stayed banned after ${deaths} (${reason})`;
  }
  const toldOf = step.alerts.some(({ kind }) => kind === "brake" || kind === "common_cause");
  if (!toldOf && step.hasLasted("poison, untold", 10)) yield `no alert stood after ${deaths}`;
}

function* suspectsAFrozenSource(step: PoolStep): Iterable<string> {
  const frozen: { oldest_pending_seconds?: number } = step.world.state.source?.frozenReply ?? {};
  if (!step.pool.readings.at(-1)?.pending) return;
  // A reply with no waiting job, or no age for one, may honestly stay the same.
  if (!step.isOnlyFault("the demand reply freezes") || !frozen.oldest_pending_seconds) return;
  if (step.hasLasted("frozen", 30) && !isBlind(step)) yield "a frozen demand reply still counts as fresh";
}

function* keepsAStartUp(step: PoolStep): Iterable<string> {
  const { books, pool } = step;
  // A drain throws nothing away, since the next reading with jobs in it calls the drain off.
  for (const decision of step.decisions.filter(({ row }) => isRelease({ intent: row.kind }))) {
    const [origin] = own([originOf(decision, step)], "planner");
    const surplus = origin && (origin.cause ?? "surplus") === "surplus";
    if (!surplus || books.find(decision.row.vastId)?.warm !== false || pool.workMayBeBlocked) continue;
    // The tick's own reading, the one before it, and one that was taken for a call at the same moment.
    const latest = pool.pendingSeen.filter(({ atMs }) => atMs <= decision.madeAtMs).slice(-3);
    if (latest.some(({ pending }) => pending > 0) && latest.some(({ hidWork }) => hidWork))
      yield `${name(decision)} threw away a start-up on one reading`;
  }
}

function* replacesWhatWillNeverStart(step: PoolStep): Iterable<string> {
  if (!step.isOnlyFault("a rental is never scheduled") || !mayAct(step) || isBlind(step)) return;
  for (const { id, host, phase } of step.pool.tracked) {
    if (host.defect === "never_scheduled" && phase === "loading" && step.hasLasted(`unscheduled ${id}`, 12))
      yield `instance ${id} is kept, although vast.ai says that it will never start`;
  }
}
