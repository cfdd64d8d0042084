"use client";

import { ChevronRight, CircleCheck } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { LOOKS, type Look } from "@/components/status/map";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Empty } from "@/components/ui/states";
import { TONE_TEXT } from "@/components/ui/tone";
import type { Need } from "@/server/reports/needs";

const SHOWN = 4;

const LOOK_OF: Record<Need["level"], Look> = { ...LOOKS.severity, approval: LOOKS.action.awaiting_approval };

export function NeedsYou({ needs }: { needs: Need[] }): ReactNode {
  const [expanded, setExpanded] = useState(false);
  const shown = expanded ? needs : needs.slice(0, SHOWN);
  return (
    <Card flush title="Needs you">
      {needs.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Approvals and alerts appear here.
        </Empty>
      ) : (
        <ul className="divide-y">
          {shown.map((need) => (
            <Item key={need.key} need={need} />
          ))}
          {needs.length > shown.length && (
            <li className="px-4 py-2.5 text-[13px]">
              <button type="button" className="link" onClick={() => setExpanded(true)}>
                Show {needs.length - shown.length} more
              </button>
            </li>
          )}
        </ul>
      )}
    </Card>
  );
}

function Item({ need: { level, title, detail, path } }: { need: Need }): ReactNode {
  const look = LOOK_OF[level];
  return (
    <li>
      <Link href={path} prefetch={false} className="flex gap-3 px-4 py-3 -outline-offset-2 hover:bg-muted/60">
        <look.icon
          role="img"
          aria-label={look.word}
          className={cn("mt-0.5 size-4 shrink-0", TONE_TEXT[look.tone])}
        />
        <span className="min-w-0 flex-1">
          <span className="block font-medium">{title}</span>
          <span className="line-clamp-2 text-[13px] text-subtle">{detail}</span>
        </span>
        <ChevronRight className="size-4 shrink-0 self-center text-subtle" />
      </Link>
    </li>
  );
}
