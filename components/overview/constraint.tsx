"use client";

import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { UndoRejection } from "@/components/actions/decision";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { withPool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { CardLink } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { Explanation } from "@/server/constraints/explanation";
import { DEFAULT_POOL } from "@/server/core/pool-name";

const PAGES: Record<string, string> = {
  "/activity": "Activity",
  "/agent": "Agent",
  "/alerts": "Alerts",
  "/approvals": "Approvals",
  "/costs": "Costs",
  "/demand": "Demand",
  "/go-live": "Go live",
  "/offers": "Offers",
  "/settings": "Settings",
};

/** What holds a pool back, until when, and the way to lift it. */
export function ConstraintNotice({ constraint }: { constraint: Explanation | null }): ReactNode {
  if (!constraint) return null;
  const { kind, message, lift, until } = constraint;
  return (
    <section aria-label="Why it is held back">
      <Notice
        tone={kind === "gather_work" ? "info" : "warn"}
        title="Held back."
        actions={
          <>
            {until && (
              <span className="text-[13px]">
                Ends <Time at={until} />
              </span>
            )}
            <Remedy {...constraint} />
          </>
        }
      >
        <span className="wrap-anywhere">
          {message} {lift}
        </span>
      </Notice>
    </section>
  );
}

function Remedy({ kind, action_id, pool, path }: Explanation): ReactNode {
  if (kind === "paused") return <Resume />;
  if (kind === "rejected" && action_id !== null) return <UndoRejection id={action_id} />;
  // A pool's share is raised at the fleet's cap, and not in the pool's own settings.
  const isPools = pool !== null && pool !== DEFAULT_POOL && kind !== "pool_share";
  return <CardLink href={isPools ? withPool(path, pool) : path}>{PAGES[path.replace(/\?.*/, "")]}</CardLink>;
}

function Resume(): ReactNode {
  const readOnly = useReadOnlyReason();
  const update = useMutation(trpc.settings.update.mutationOptions());
  return (
    <Button
      icon={Play}
      busy={update.isPending}
      disabledReason={readOnly}
      onClick={() => update.mutate({ paused: false })}
    >
      End the pause
    </Button>
  );
}
