import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Card } from "@/components/ui/card";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { CancelButton } from "./cancel-button";

export function Wakes(): ReactNode {
  const query = useQuery(trpc.agent.pendingWakes.queryOptions());
  return (
    <Card title="Pending wakes" flush>
      <Loaded query={query}>
        {({ wakes }) =>
          wakes.length === 0 ? (
            <p className="p-4 text-[13px] text-subtle">
              None. The agent sets one when it wants to look again.
            </p>
          ) : (
            <ul className="max-h-72 divide-y overflow-y-auto">
              {wakes.map((wake) => (
                <li key={wake.id} className="flex items-center gap-2 py-2 pr-2 pl-4 text-[13px]">
                  <div className="min-w-0 flex-1">
                    <p className="wrap-anywhere">{wake.reason}</p>
                    <p className="text-subtle text-xs">
                      Due <Time at={wake.due_at} />
                    </p>
                  </div>
                  <CancelButton triggerId={wake.id} label={`Cancel wake ${wake.id}`} />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
