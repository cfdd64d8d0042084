"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { Unknown } from "./facts";
import { exactTime, relativeTime } from "./time-words";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

/** One timer serves every time on the page. */
function everySecond(listener: () => void): () => void {
  listeners.add(listener);
  timer ??= setInterval(() => {
    for (const notify of listeners) notify();
  }, 1_000);
  return () => listeners.delete(listener);
}

/** "3 min ago" or "in 20 min", kept current, with the exact time on hover. */
export function Time({ at }: { at: string | number | null }): ReactNode {
  const ms = at === null ? null : new Date(at).getTime();
  const words = useSyncExternalStore(
    everySecond,
    () => (ms === null ? "" : relativeTime(ms, Date.now())),
    () => "",
  );
  if (ms === null) return <Unknown />;
  return (
    <time dateTime={new Date(ms).toISOString()} title={exactTime(ms)} className="whitespace-nowrap">
      {words}
    </time>
  );
}
