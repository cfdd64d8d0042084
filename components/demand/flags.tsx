import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import type { DemandReport } from "@/server/reports/demand";

const FLAGS = ["demand_queued", "workers_dead", "active"] as const;

/** The flags that stand, by the names that the API, the metrics and the agent use. */
export function Flags({ demand }: { demand: DemandReport }): ReactNode {
  return (
    <ul aria-label="Flags" className="flex flex-wrap gap-1.5">
      {FLAGS.filter((flag) => demand[flag]).map((flag) => (
        <li key={flag} className="flex">
          <Status of="flag" is={flag} />
        </li>
      ))}
    </ul>
  );
}
