import Link from "next/link";
import type { ReactNode } from "react";
import { withPool } from "@/components/pools/use-pool";
import { LOOKS } from "@/components/status/map";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Money } from "@/components/ui/money";
import { TONE_TEXT } from "@/components/ui/tone";
import { counted, dollars } from "@/server/core/format";
import type { Need } from "@/server/reports/needs";
import type { Overview } from "@/server/reports/overview";
import type { PoolSummary } from "@/server/reports/pool-summary";
import { ConstraintNotice } from "./constraint";

/** For each pool: is its work being served, what does it cost, and does it need the operator? */
export function Pools({ overview: { pools, needs } }: { overview: Overview }): ReactNode {
  return (
    <Card flush title="Pools" description="When the fleet's caps bind, the highest priority is served first.">
      <ul className="divide-y">
        {pools
          .toSorted((a, b) => b.priority - a.priority)
          .map((pool) => (
            <Row key={pool.name} pool={pool} needs={needs.filter((need) => need.pool === pool.name)} />
          ))}
      </ul>
    </Card>
  );
}

function Row({ pool, needs }: { pool: PoolSummary; needs: Need[] }): ReactNode {
  const { icon: Icon, word, tone } = LOOKS.headline[pool.headline.tone];
  const machines = Object.values(pool.instances).reduce((sum, count) => sum + count, 0);
  return (
    <li
      aria-label={`Pool ${pool.name}`}
      className="grid grid-cols-[1fr_auto] items-start gap-x-6 gap-y-2 px-4 py-3 md:grid-cols-[9rem_1fr_12rem_7rem]"
    >
      <div className="min-w-0">
        <Link href={withPool("/", pool.name)} prefetch={false} className="link wrap-anywhere font-medium">
          {pool.name}
        </Link>
        <span className="block text-subtle text-xs">Priority {pool.priority}</span>
      </div>
      <div className="flex min-w-0 flex-col gap-2 max-md:order-last max-md:col-span-2">
        <p className="flex gap-2">
          <Icon role="img" aria-label={word} className={cn("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
          {pool.headline.text}
        </p>
        <ConstraintNotice constraint={pool.constraint} />
      </div>
      <div className="text-right">
        <Money amount={pool.dollars_per_hour} per="h" />
        <span className="block text-subtle text-xs">
          {counted(machines, "machine")}, {dollars(pool.dollars_today)} today
        </span>
      </div>
      <div className="text-right text-[13px] text-subtle max-md:col-span-2 max-md:text-left">
        {needs[0] ? (
          <Link href={needs[0].path} prefetch={false} title={needs[0].title}>
            <Badge tone="warn">{counted(needs.length, "needs you", "need you")}</Badge>
          </Link>
        ) : (
          <span className="max-md:hidden">Needs nothing</span>
        )}
      </div>
    </li>
  );
}
