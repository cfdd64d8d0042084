import { ArrowRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { cn } from "./cn";

interface CardProps {
  /** Also names the card as a region, for screen readers. */
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list that runs from edge to edge. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, className, children }: CardProps): ReactNode {
  return (
    <section
      aria-label={title}
      className={cn("flex min-w-0 flex-col overflow-clip rounded-lg border bg-surface shadow-xs", className)}
    >
      {(title || actions) && (
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-3">
          {title && (
            <div className="min-w-0">
              <h2 className="font-semibold">{title}</h2>
              {description && <div className="mt-0.5 text-[13px] text-subtle">{description}</div>}
            </div>
          )}
          {actions && <div className="flex min-w-0 flex-wrap items-center gap-2">{actions}</div>}
        </div>
      )}
      <div className={cn("min-w-0 flex-1", !flush && "p-4")}>{children}</div>
    </section>
  );
}

/** Leads from a card's summary to the page that has the rest. */
export function CardLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <Link
      href={href}
      prefetch={false}
      className="flex items-center gap-1 rounded-xs text-[13px] text-subtle hover:text-ink"
    >
      {children}
      <ArrowRight className="size-3.5" />
    </Link>
  );
}
