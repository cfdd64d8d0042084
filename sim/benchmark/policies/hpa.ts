import type { Policy } from "../run";
import { resizer } from "./resize";

export interface HpaSetting {
  jobsPerMachine: number;
  windowMinutes: number;
  minimum: number;
  countsNotice: boolean;
  bids?: boolean;
}

const TOLERANCE = 0.1;

/**
 * KEDA driving Kubernetes' horizontal autoscaler. It grows at once to the size that the load calls for (its wish),
 * and shrinks only to the highest wish within the window.
 */
export function hpa({ jobsPerMachine, windowMinutes, minimum, countsNotice, bids }: HpaSetting): Policy {
  return (world) => {
    const resize = resizer(world, bids);
    // A sliding maximum: the wishes in the window, in falling order, so the first is the highest.
    const peaks: { wish: number; minute: number }[] = [];
    return () => {
      const current = world.fleet.length;
      const load = world.queue.waiting + world.runningJobs + (countsNotice ? world.announcedJobs : 0);
      const closeEnough = Math.abs(load / jobsPerMachine - current) <= TOLERANCE * current;
      const wish = Math.max(minimum, closeEnough ? current : Math.ceil(load / jobsPerMachine));
      while ((peaks[peaks.length - 1]?.wish ?? Number.POSITIVE_INFINITY) <= wish) peaks.pop();
      peaks.push({ wish, minute: world.minute });
      if (peaks[0] && peaks[0].minute <= world.minute - windowMinutes) peaks.shift();
      resize(Math.max(wish, Math.min(current, peaks[0]?.wish ?? wish)));
    };
  };
}
