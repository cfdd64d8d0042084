import { z } from "zod";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { instanceByVastId } from "@/server/instances/lookup";
import { fleetReport, type InstanceView, instanceView } from "@/server/reports/fleet";
import { readOutlooks } from "@/server/reports/outlook";
import { narrowed, poolColumn } from "@/server/reports/scope";
import { asRows } from "./rows";
import { defineTool, poolName, vastId } from "./tool";

function needsLook({ managed, overdue, worker_alive, state, diagnosis }: InstanceView): boolean {
  const unwell = diagnosis?.finding === "failed" || diagnosis?.finding === "degraded";
  return managed && (overdue || unwell || (state === "running" && worker_alive === false));
}

export const readFleet = defineTool({
  name: "read_fleet",
  description: "List instances, troubled ones first, or show one in full.",
  effect: "reads",
  input: z.object({ vast_id: vastId.nullish(), pool: poolName }),
  async run(ctx, { vast_id, pool }) {
    if (vast_id) {
      const instance = await instanceByVastId(ctx, vast_id);
      const diagnoses = await latestDiagnoses(ctx, [instance.id]);
      return instanceView(instance, (await readOutlooks(ctx))(instance), diagnoses.get(instance.id));
    }
    const { instances } = await fleetReport(await narrowed(ctx, { pool }));
    return asRows(
      instances.toSorted((a, b) => Number(needsLook(b)) - Number(needsLook(a))),
      {
        vast_id: (each) => each.vast_id,
        state: (each) => (each.managed ? `${each.state}${each.overdue ? " overdue" : ""}` : "not ours"),
        worker_alive: (each) => each.worker_alive,
        jobs_held: (each) => each.jobs_held,
        jobs_per_hour: (each) => each.jobs_per_hour && Math.round(each.jobs_per_hour),
        dollars_per_hour: (each) => each.dollars_per_hour,
        last_finding: (each) => each.diagnosis?.finding,
        ...(await poolColumn(ctx)),
      },
    );
  },
});
