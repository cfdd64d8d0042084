"use client";

import { useQuery } from "@tanstack/react-query";
import { Eye, ScrollText } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { who } from "@/components/actions/who";
import { trpc } from "@/components/client/trpc";
import { usePool, withPool } from "@/components/pools/use-pool";
import { Status } from "@/components/status/status";
import { Card, CardLink } from "@/components/ui/card";
import { Empty, Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";

const SHOWN = 4;

const VIEWS = {
  acting: {
    title: "Recent activity",
    href: "/activity",
    icon: ScrollText,
    empty: "Nothing has been done yet",
  },
  observing: {
    title: "What would have been done",
    href: "/activity?status=observed",
    icon: Eye,
    empty: "Nothing would have been done yet",
  },
};

export function RecentActivity({
  observing,
  className,
}: {
  observing: boolean;
  className?: string;
}): ReactNode {
  const pool = usePool();
  const query = useQuery(
    trpc.actions.list.queryOptions({ limit: SHOWN, pool, status: observing ? "observed" : undefined }),
  );
  const { title, href, icon, empty } = VIEWS[observing ? "observing" : "acting"];
  return (
    <Card
      flush
      title={title}
      className={className}
      actions={<CardLink href={withPool(href, pool)}>Activity</CardLink>}
    >
      <Loaded query={query}>
        {({ actions }) =>
          actions.length === 0 ? (
            <Empty icon={icon} title={empty} />
          ) : (
            <ul className="divide-y text-[13px]">
              {actions.map(({ id, summary, actor, author, status, updated_at }) => (
                <li key={id}>
                  <Link
                    href={`/activity?action=${id}`}
                    prefetch={false}
                    className="flex items-center gap-3 px-4 py-1.5 -outline-offset-2 hover:bg-muted/60"
                  >
                    <span className="min-w-0 flex-1">
                      <span className="block truncate font-medium">{summary}</span>
                      <span className="block text-subtle text-xs">
                        {who({ actor, author })}, <Time at={updated_at} />
                      </span>
                    </span>
                    <Status of="action" is={status} />
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
