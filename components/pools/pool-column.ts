import { useMemo } from "react";
import type { Column } from "@/components/ui/table";
import { useMixesPools } from "./use-pool";

/** Adds the pool as a table's second column, while the page shows several pools together. */
export function usePoolColumn<T extends { pool: string | null }>(columns: Column<T>[]): Column<T>[] {
  const isMixed = useMixesPools();
  return useMemo(() => {
    const column: Column<T> = {
      header: "Pool",
      from: "sm",
      cell: (row) => row.pool,
      narrow: (row) => `Pool ${row.pool}`,
      sortBy: (row) => row.pool,
    };
    return isMixed ? columns.toSpliced(1, 0, column) : columns;
  }, [columns, isMixed]);
}
