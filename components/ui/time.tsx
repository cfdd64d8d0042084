"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { Unknown } from "./facts";
import { exactTime, relativeTime } from "./time-words";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function tick(): void {
  for (const listener of listeners) listener();
}

/** All the times on a page share one timer. */
function everySecond(listener: () => void): () => void {
  if (listeners.size === 0) timer = setInterval(tick, 1_000);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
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
