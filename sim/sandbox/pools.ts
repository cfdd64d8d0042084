import type { Settings } from "@/server/settings/schema";
import type { World } from "@/sim/world/world";

interface SamplePool {
  type: string;
  /** The size of each wave of work, and the pause between its end and the next. */
  jobs: number;
  restSeconds: number;
  settings: Partial<Settings>;
}

/** An urgent pool and a patient one. Together with `default` they want more machines than the sandbox's cap allows. */
const SAMPLES: Record<string, SamplePool> = {
  interactive: {
    type: "Preview",
    jobs: 90,
    restSeconds: 30,
    settings: {
      worker_image: "sandbox/preview:1",
      priority: 10,
      max_instances: 4,
      wait_target_minutes: 0.75,
    },
  },
  batch: {
    type: "Render",
    jobs: 900,
    restSeconds: 60,
    settings: { worker_image: "sandbox/render:1", priority: -10, wait_target_minutes: 4 },
  },
};

/** Starts the sample pools' work, and returns the overrides of the pools that would serve it. */
export function startSamplePools(world: World): Record<string, Partial<Settings>> {
  return Object.fromEntries(
    Object.entries(SAMPLES).map(([name, { type, jobs, settings }]) => {
      if (!world.state.typedQueues?.has(type)) world.addJobs(jobs, { type });
      return [name, { ...settings, queue_names: [type], worker_vars: { JOB_TYPE: type } }];
    }),
  );
}

/** Schedules the next wave for each sample pool that has been started and has run out of work. */
export function keepSamplesBusy(world: World): void {
  for (const { type, jobs, restSeconds } of Object.values(SAMPLES)) {
    const queue = world.state.typedQueues?.get(type);
    if (!queue || queue.added > queue.completed || queue.coming.length > 0) continue;
    world.addJobs(jobs, { type, inMinutes: restSeconds / 60 });
  }
}
