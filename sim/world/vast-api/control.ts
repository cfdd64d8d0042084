import { z } from "zod";
import { SECOND_MS } from "@/server/core/clock";
import { boot, canStart, destroyRental, record } from "../lifecycle";
import type { WorldOptions } from "../options";
import type { Rental, WorldState } from "../state";
import { refuse } from "./replies";

const stateSchema = z.object({ state: z.enum(["running", "stopped"]) });
const keySchema = z.object({ ssh_key: z.string().min(1) });

function done(): Response {
  return Response.json({ success: true });
}

export function changeState(
  state: WorldState,
  options: WorldOptions,
  rental: Rental,
  body: unknown,
): Response {
  const wanted = stateSchema.safeParse(body).data?.state;
  if (!wanted) return refuse(400, "invalid_args", "state must be running or stopped");
  return wanted === "stopped" ? stop(state, options, rental) : start(state, rental);
}

function stop(state: WorldState, options: WorldOptions, rental: Rental): Response {
  record(state, "stop", rental);
  rental.startQueued = false;
  rental.crashed = false;
  if (rental.phase !== "stopped") rental.stopAtMs ??= state.nowMs + options.stopLagSeconds * SECOND_MS;
  return done();
}

function start(state: WorldState, rental: Rental): Response {
  if (state.creditDollars <= 0) return refuse(400, "insufficient_credit", "Your account lacks credit.");
  record(state, "start", rental);
  rental.stopAtMs = null;
  if (rental.phase !== "stopped") return done();
  if (canStart(state, rental)) {
    boot(state, rental);
    return done();
  }
  rental.startQueued = true;
  return refuse(
    200,
    "resources_unavailable",
    "Required resources are currently unavailable, state change queued.",
  );
}

export function reboot(state: WorldState, rental: Rental): Response {
  record(state, "reboot", rental);
  if (rental.phase !== "stopped" && !rental.offline) boot(state, rental);
  return done();
}

export function destroy(state: WorldState, rental: Rental): Response {
  destroyRental(state, rental);
  return done();
}

export function attachKey(rental: Rental, body: unknown): Response {
  const key = keySchema.safeParse(body).data?.ssh_key;
  if (!key) return refuse(400, "invalid_args", "ssh_key is required");
  if (rental.authorizedKeys.includes(key)) {
    return Response.json({ success: false, msg: "SSH key already associated with instance." });
  }
  rental.authorizedKeys.push(key);
  return done();
}
