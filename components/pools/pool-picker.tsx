"use client";

import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Select } from "@/components/ui/form";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { useHasPools, usePoolNames } from "./use-pool";

/** Narrows the page to a pool. A page that cannot add pools up shows `one` at a time, and no deleted one. */
export function PoolPicker({ one = false }: { one?: boolean }): ReactNode {
  const [pool, setPool] = useQueryState("pool");
  const names = usePoolNames().filter(({ gone }) => !(one && gone));
  if (!useHasPools() && !pool) return null;
  return (
    <Select
      aria-label="Pool"
      className="max-w-64"
      value={pool || (one ? DEFAULT_POOL : "")}
      onChange={(event) => setPool(event.target.value || null, { history: "push" })}
    >
      {!one && <option value="">All pools</option>}
      {names.map(({ name, deleting, gone }) => (
        <option key={name} value={name}>
          Pool {name}
          {gone ? " (deleted)" : deleting && " (being deleted)"}
        </option>
      ))}
      {pool && !names.some(({ name }) => name === pool) && <option value={pool}>Pool {pool}</option>}
    </Select>
  );
}
