import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { Card } from "@/components/ui/card";
import { Time } from "@/components/ui/time";
import { span } from "@/components/ui/time-words";
import type { InstanceReport } from "@/server/reports/instance";

interface StagesProps {
  stages: InstanceReport["stages"];
  deadline: string | null;
}

export function Stages({ stages, deadline }: StagesProps): ReactNode {
  return (
    <Card title="Stages">
      <ol>
        {stages.map(({ id, state, at }, index) => {
          const endedAt = stages[index + 1]?.at;
          return (
            <li key={id}>
              <div className="flex items-center justify-between gap-3">
                <Status of="instance" is={state} />
                <span className="text-[13px] text-subtle">
                  <Time at={at} />
                </span>
              </div>
              {endedAt && (
                <p className="my-1 ml-3 border-l py-0.5 pl-3 text-subtle text-xs">
                  {span((Date.parse(endedAt) - Date.parse(at)) / 60_000)}
                </p>
              )}
            </li>
          );
        })}
      </ol>
      {deadline && (
        <p className="mt-3 text-[13px] text-subtle">
          Deadline for progress: <Time at={deadline} />. Missing it starts a diagnosis.
        </p>
      )}
    </Card>
  );
}
