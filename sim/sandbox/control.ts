import { z } from "zod";
import type { World } from "@/sim/world/world";
import { startSamplePools } from "./pools";
import type { Waves } from "./waves";

const MAX_JOBS = 10_000;

const workSchema = z.object({ jobs: z.int().min(1).max(MAX_JOBS), type: z.string().optional() });

/** Handles the console's sandbox buttons. `path` is the part after the control address. */
export async function handleControl(
  world: World,
  waves: Waves,
  request: Request,
  path: string,
): Promise<Response> {
  switch (`${request.method} ${path}`) {
    case "POST /work": {
      const work = workSchema.safeParse(await request.json().catch(() => null)).data;
      if (!work) {
        return Response.json(
          { error: `Expected {"jobs": n}, with n from 1 to ${MAX_JOBS}.` },
          { status: 400 },
        );
      }
      if (work.type && world.state.typedQueues?.has(work.type)) world.addJobs(work.jobs, { type: work.type });
      else waves.add(work.jobs);
      return Response.json({ added: work.jobs });
    }
    case "POST /kill-workers":
      return Response.json({ killed: world.killWorkers() });
    case "POST /pools":
      return Response.json(startSamplePools(world));
    case "POST /visit":
      waves.visit();
      return Response.json({ ok: true });
    case "GET /state":
      return Response.json(describe(world));
    default:
      return Response.json({ error: "The sandbox has no such control." }, { status: 404 });
  }
}

function describe({ state }: World): object {
  return {
    pending: state.queue.waiting.length,
    completed: state.queue.completed,
    dollars_billed: state.dollarsBilled,
    instances: state.rentals.map((rental) => ({
      vast_id: rental.id,
      label: rental.label,
      phase: rental.phase,
      fault: rental.fault?.kind ?? null,
      jobs_held: rental.prover.held.length,
    })),
  };
}
