"use client";

import { ChevronRight, CircleCheck } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { LOOKS, type Look } from "@/components/status/map";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Empty } from "@/components/ui/states";
import { TONE_TEXT } from "@/components/ui/tone";
import { counted } from "@/server/core/format";
import type { Overview } from "@/server/reports/overview";

interface Item {
  key: string;
  look: Look;
  title: string;
  detail: string;
  href: string;
}

const SHOWN = 4;

/** The gravest first, so that a heap of requests cannot push a critical alert out of view. */
function items(overview: Overview): Item[] {
  const approvals = overview.approvals.map(({ id, summary, actor, reason }) => ({
    key: `action ${id}`,
    look: LOOKS.action.awaiting_approval,
    title: `Approve: ${summary}`,
    detail: `The ${actor} asks. ${reason}`,
    href: "/approvals",
  }));
  const alerts = (wanted: "critical" | "warning"): Item[] =>
    overview.alerts
      .filter(({ severity }) => severity === wanted)
      .map(({ id, title, detail, path }) => ({
        key: `alert ${id}`,
        look: LOOKS.severity[wanted],
        title,
        detail,
        href: path ?? "/alerts",
      }));
  const list: Item[] = [...alerts("critical"), ...approvals, ...alerts("warning")];
  if (!overview.worker_image_set) {
    const detail = "Nothing is rented until worker_image is set.";
    list.push({
      key: "image",
      look: LOOKS.severity.warning,
      title: "Finish setting up",
      detail,
      href: "/go-live",
    });
  }
  if (overview.unmanaged_instances > 0) {
    const title = `${counted(overview.unmanaged_instances, "instance is", "instances are")} not managed`;
    const detail = "Billed to the same account, outside the caps. Adopt to take over.";
    list.push({ key: "unmanaged", look: LOOKS.severity.info, title, detail, href: "/fleet" });
  }
  return list;
}

export function NeedsYou({ overview }: { overview: Overview }): ReactNode {
  const all = items(overview);
  const [expanded, setExpanded] = useState(false);
  const shown = expanded ? all : all.slice(0, SHOWN);
  return (
    <Card flush title="Needs you">
      {all.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Approvals and alerts appear here.
        </Empty>
      ) : (
        <ul className="divide-y">
          {shown.map(({ key, look, title, detail, href }) => (
            <li key={key}>
              <Link
                href={href}
                prefetch={false}
                className="flex gap-3 px-4 py-3 -outline-offset-2 hover:bg-muted/60"
              >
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
          ))}
          {all.length > shown.length && (
            <li className="px-4 py-2.5 text-[13px]">
              <button type="button" className="link" onClick={() => setExpanded(true)}>
                Show {all.length - shown.length} more
              </button>
            </li>
          )}
        </ul>
      )}
    </Card>
  );
}
