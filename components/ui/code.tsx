import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

export function Code({ children }: { children: ReactNode }): ReactNode {
  return (
    <code className="wrap-anywhere rounded bg-muted px-1 py-px font-mono text-[0.92em]">{children}</code>
  );
}

/** Logs, JSON and commands. Lines wrap, so that nothing scrolls sideways. */
export function CodeBlock({ children }: { children: string }): ReactNode {
  return (
    <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-muted p-3 font-mono text-xs leading-relaxed">
      {children}
    </pre>
  );
}

/** A sentence from the server, with what stands between backticks set as code. */
export function Prose({ children }: { children: string }): ReactNode {
  return children
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 1 ? <Code key={index}>{part}</Code> : part));
}

/** One line that expands. */
export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  return (
    <details className="min-w-0 [&[open]>summary>svg]:rotate-90">
      <summary className="flex min-h-6 list-none items-center gap-1.5 rounded-xs [&::-webkit-details-marker]:hidden">
        <ChevronRight className="size-4 shrink-0 text-subtle transition-transform" />
        <span className="min-w-0 flex-1">{summary}</span>
      </summary>
      <div className="mt-2 space-y-2">{children}</div>
    </details>
  );
}
