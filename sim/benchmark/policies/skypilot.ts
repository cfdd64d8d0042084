import type { Policy } from "../run";
import { resizer } from "./resize";

export interface SkypilotSetting {
  queueThreshold: number;
  downDelayMinutes: number;
  minimum: number;
  countsNotice: boolean;
}

const UP_DELAY_MINUTES = 5;

/** SkyPilot's pools: one machine more or fewer each time the queue has stayed above or below a threshold. */
export function skypilot({
  queueThreshold,
  downDelayMinutes,
  minimum,
  countsNotice,
}: SkypilotSetting): Policy {
  return (world) => {
    const resize = resizer(world);
    let wanted = minimum;
    let [minutesAbove, minutesBelow, minutesEmpty] = [0, 0, 0];
    return () => {
      const queued = world.queue.waiting + (countsNotice ? world.announcedJobs : 0);
      minutesAbove = queued > queueThreshold ? minutesAbove + 1 : 0;
      minutesBelow = queued < queueThreshold ? minutesBelow + 1 : 0;
      minutesEmpty = queued === 0 ? minutesEmpty + 1 : 0;
      if (minutesAbove > 0 && minutesAbove % UP_DELAY_MINUTES === 0) wanted += 1;
      if (minutesBelow > 0 && minutesBelow % downDelayMinutes === 0) wanted -= 1;
      if (minutesEmpty >= downDelayMinutes) wanted = minimum;
      wanted = Math.min(world.scenario.maxMachines, Math.max(wanted, minimum, queued > 0 ? 1 : 0));
      resize(wanted);
    };
  };
}
