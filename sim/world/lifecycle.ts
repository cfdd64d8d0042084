import { MINUTE_MS } from "@/server/core/clock";
import { FAULT_EFFECTS, faultOf, isSound, isStuckLoading } from "./faults";
import type { Host } from "./hosts";
import type { WorldOptions } from "./options";
import { dropJobs, idleProver } from "./queue";
import { type Phase, queueOf, type Rental, type RentalEvent, type WorldState } from "./state";

export type Order = Pick<Rental, "offerId" | "label" | "image" | "env" | "onstart" | "diskGb" | "bid">;

/** Each phase's share of a start-up, and what follows it. */
const STARTUP: Partial<Record<Phase, { share: number; next: Phase }>> = {
  loading: { share: 0.1, next: "parameters" },
  parameters: { share: 0.4, next: "benchmark" },
  benchmark: { share: 0.5, next: "running" },
};

const UNSPOKEN: Rental["protocol"] = {
  uuid: null,
  callsMade: 0,
  rejected: false,
  polledAtMs: 0,
  pushedUpToMs: 0,
};

export function createRental(state: WorldState, options: WorldOptions, host: Host, order: Order): Rental {
  const { nowMs } = state;
  const rental: Rental = {
    ...order,
    id: state.nextRentalId++,
    host,
    authorizedKeys: [],
    ssh: host.ssh,
    createdAtMs: nowMs,
    listedFromMs: nowMs + options.listLagSeconds * 1_000,
    destroyedAtMs: null,
    phase: "loading",
    phaseSinceMs: nowMs,
    progressMs: 0,
    bootedAtMs: nowMs,
    warm: false,
    stopAtMs: null,
    startQueued: false,
    offline: false,
    fault: null,
    statusMessage: null,
    prover: idleProver(options.jobsPerHour * host.speed),
    protocol: { ...UNSPOKEN },
    charges: {},
  };
  state.rentals.push(rental);
  record(state, "create", rental);
  return rental;
}

export function destroyRental(state: WorldState, rental: Rental): void {
  record(state, "destroy", rental);
  dropJobs(rental.prover, queueOf(state, rental));
  rental.destroyedAtMs = state.nowMs;
  state.rentals.splice(state.rentals.indexOf(rental), 1);
  state.destroyed.push(rental);
}

export function record(state: WorldState, kind: RentalEvent["kind"], rental: Rental): void {
  state.events.push({
    atMs: state.nowMs,
    kind,
    vastId: rental.id,
    phase: rental.phase,
    sound: isSound(rental, state),
    jobsHeld: rental.prover.held.length,
    jobsWaiting: queueOf(state, rental).waiting.length,
  });
}

/** Ends the container's processes and frees the GPU. */
export function powerOff(state: WorldState, rental: Rental): void {
  endProcesses(state, rental);
  enter(rental, "stopped", state.nowMs);
}

/** Starts the container afresh. */
export function boot(state: WorldState, rental: Rental): void {
  endProcesses(state, rental);
  enter(rental, "loading", state.nowMs);
}

function endProcesses(state: WorldState, rental: Rental): void {
  dropJobs(rental.prover, queueOf(state, rental));
  rental.prover = idleProver(rental.prover.jobsPerHour);
  rental.protocol = { ...UNSPOKEN };
  rental.stopAtMs = null;
  rental.startQueued = false;
  rental.crashed = false;
  if (rental.fault && FAULT_EFFECTS[rental.fault.kind].rebootCures) rental.fault = null;
}

export function canStart(state: WorldState, rental: Rental): boolean {
  const { host } = rental;
  const inUse = host.taken || state.rentals.some((other) => other.host === host && other.phase !== "stopped");
  return !inUse && !contractHasEnded(host, state.nowMs) && state.creditDollars > 0;
}

export function contractHasEnded(host: Host, nowMs: number): boolean {
  return host.contractEndsAtMs !== null && nowMs >= host.contractEndsAtMs;
}

/** How much of its phase is done, from 0 to 1. */
export function progressOf(rental: Rental, options: WorldOptions): number {
  return rental.phase in STARTUP ? Math.min(1, rental.progressMs / phaseMs(rental, options)) : 1;
}

/** Advances a rental's start-up, stop or queued start by one step of time. */
export function stepLifecycle(
  state: WorldState,
  options: WorldOptions,
  rental: Rental,
  stepMs: number,
): void {
  if (rental.phase === "stopped") {
    if (rental.startQueued && canStart(state, rental)) boot(state, rental);
    return;
  }
  const stopIsDue = rental.stopAtMs !== null && state.nowMs >= rental.stopAtMs;
  if (stopIsDue || state.creditDollars <= 0 || contractHasEnded(rental.host, state.nowMs)) {
    powerOff(state, rental);
    return;
  }
  if (rental.phase === "running" || isHalted(state, rental)) return;

  rental.progressMs += stepMs;
  for (let phase = STARTUP[rental.phase]; phase && !isHalted(state, rental); phase = STARTUP[rental.phase]) {
    const spareMs = rental.progressMs - phaseMs(rental, options);
    if (spareMs < 0) return;
    enter(rental, phase.next, state.nowMs - spareMs);
    if (phase.next === "parameters") startContainer(rental, options);
    if (phase.next === "running") rental.warm = true;
    rental.progressMs = spareMs;
  }
}

function isHalted(state: WorldState, rental: Rental): boolean {
  if (rental.offline || isStuckLoading(rental)) return true;
  const fault = faultOf(rental, state);
  if (!fault || rental.phase === "loading") return false;
  // A fault in the prover shows only once the benchmark tries to use it.
  return FAULT_EFFECTS[fault.kind].conduct === "silent" || rental.phase === "benchmark";
}

function startContainer(rental: Rental, options: WorldOptions): void {
  rental.bootedAtMs = rental.phaseSinceMs;
  const defect = options.brokenImages.includes(rental.image) ? "setup_died" : rental.host.defect;
  if (
    defect === null ||
    defect === "unrentable" ||
    defect === "stuck_loading" ||
    defect === "never_scheduled" ||
    defect === "container_fails"
  )
    return;
  rental.fault = { kind: defect, sinceMs: rental.bootedAtMs };
}

function phaseMs(rental: Rental, options: WorldOptions): number {
  const minutes = rental.warm ? options.restartMinutes : options.startupMinutes * rental.host.startupFactor;
  return minutes * MINUTE_MS * (STARTUP[rental.phase]?.share ?? 0);
}

function enter(rental: Rental, phase: Phase, atMs: number): void {
  rental.phase = phase;
  rental.phaseSinceMs = atMs;
  rental.progressMs = 0;
}
