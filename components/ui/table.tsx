"use client";

import {
  type ColumnDef,
  getCoreRowModel,
  getSortedRowModel,
  type Column as SortableColumn,
  type SortingState,
  useReactTable,
} from "@tanstack/react-table";
import { ArrowDown, ArrowUp, ChevronsUpDown } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useMemo, useState } from "react";
import { Button } from "./button";
import { cn } from "./cn";
import { Checkbox } from "./form";

export interface Column<T> {
  /** Unique in its table; in lower case, it names the sort order in the URL. */
  header: string;
  /** Shown in place of the header. */
  label?: ReactNode;
  cell: (row: T) => ReactNode;
  /** Makes the column sortable. Unknown values go last in either direction. */
  sortBy?: (row: T) => string | number | null;
  /** Figures are set to the right. */
  numeric?: boolean;
  /** Hidden on screens narrower than this. */
  from?: keyof typeof SHOWN_FROM;
  /** What a narrower screen shows of it, under the first cell. Use it for what must never be hidden. */
  narrow?: (row: T) => ReactNode;
  /** The header is for screen readers only, as above a column of buttons. */
  hideHeader?: boolean;
  className?: string;
}

export interface Selection {
  ids: ReadonlySet<string>;
  onChange: (ids: ReadonlySet<string>) => void;
}

interface TableProps<T> {
  label: string;
  rows: T[];
  columns: Column<T>[];
  rowId: (row: T) => string | number;
  /** Shown in place of a table with no rows. */
  empty: ReactNode;
  /** The URL parameter that holds the sort order. A second sortable table on a page needs its own. */
  sortParam?: string;
  /** Makes each row open, by a click anywhere or by its first cell from the keyboard. */
  onOpen?: (row: T) => void;
  selection?: Selection;
}

const SHOWN_FROM = { sm: "max-sm:hidden", md: "max-md:hidden", lg: "max-lg:hidden", xl: "max-xl:hidden" };
const SHOWN_BELOW = { sm: "sm:hidden", md: "md:hidden", lg: "lg:hidden", xl: "xl:hidden" };

/** More rows than this are drawn only on request, so that a live update stays quick. */
const ROWS_AT_A_TIME = 100;

function cellClass<T>(column: Column<T>): string {
  return cn(
    "px-3 first:pl-4 last:pr-4",
    column.numeric && "text-right",
    column.from && SHOWN_FROM[column.from],
    column.className,
  );
}

function columnId<T>(column: Column<T>): string {
  return column.header.toLowerCase().replaceAll(" ", "-");
}

function definition<T>(column: Column<T>): ColumnDef<T> {
  const { sortBy } = column;
  if (!sortBy) return { id: columnId(column) };
  return { id: columnId(column), accessorFn: (row) => sortBy(row) ?? undefined, sortUndefined: "last" };
}

/** Keeps the sort order in the URL, as `price` for ascending or `-price` for descending. */
function useSorting(param: string, ids: string[]): [SortingState, (next: SortingState) => void] {
  const [order, setOrder] = useQueryState(param);
  const id = ids.find((known) => order === known || order === `-${known}`);
  const sorting = useMemo(() => (id ? [{ id, desc: order !== id }] : []), [id, order]);
  return [sorting, ([first]) => setOrder(first ? `${first.desc ? "-" : ""}${first.id}` : null)];
}

export function Table<T>(props: TableProps<T>): ReactNode {
  const { label, rows, columns, rowId, selection } = props;
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const [sorting, setSorting] = useSorting(props.sortParam ?? "sort", columns.map(columnId));
  const table = useReactTable({
    data: rows,
    columns: useMemo(() => columns.map(definition), [columns]),
    getRowId: (row) => String(rowId(row)),
    state: { sorting },
    onSortingChange: (update) => setSorting(typeof update === "function" ? update(sorting) : update),
    enableMultiSort: false,
    autoResetAll: false,
    getCoreRowModel: getCoreRowModel(),
    getSortedRowModel: getSortedRowModel(),
  });
  if (rows.length === 0) return props.empty;

  const sorted = table.getRowModel().rows;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <div tabIndex={0} className="relative overflow-x-auto -outline-offset-2">
      <table aria-label={label} className="w-full text-left text-[13px]">
        <thead className="border-b bg-page/60 text-subtle text-xs">
          <tr>
            {selection && (
              <th className="w-8 pl-4">
                <SelectBox label="Select all" ids={sorted.map((row) => row.id)} selection={selection} />
              </th>
            )}
            {columns.map((column) => (
              <Header key={column.header} column={column} order={table.getColumn(columnId(column))} />
            ))}
          </tr>
        </thead>
        <tbody className="divide-y">
          {sorted.slice(0, limit).map((row) => (
            <Row key={row.id} {...props} id={row.id} row={row.original} />
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <div className="flex items-center justify-between border-t px-4 py-2 text-[13px] text-subtle">
          {limit} of {rows.length}
          <Button size="sm" onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
            Show more
          </Button>
        </div>
      )}
    </div>
  );
}

const ORDERS = {
  asc: { word: "ascending", Icon: ArrowUp },
  desc: { word: "descending", Icon: ArrowDown },
} as const;

function Header<T>({
  column,
  order,
}: {
  column: Column<T>;
  order: SortableColumn<T> | undefined;
}): ReactNode {
  const direction = order?.getIsSorted();
  const { word, Icon } = direction ? ORDERS[direction] : { word: undefined, Icon: ChevronsUpDown };
  return (
    <th scope="col" aria-sort={word} className={cn(cellClass(column), "h-9 whitespace-nowrap font-medium")}>
      {column.sortBy ? (
        <button
          type="button"
          onClick={order?.getToggleSortingHandler()}
          className={cn(
            "inline-flex h-6 items-center gap-1 rounded-xs hover:text-ink",
            direction && "text-ink",
          )}
        >
          {column.label ?? column.header}
          <Icon className={cn("size-3", !direction && "opacity-50")} />
        </button>
      ) : (
        <span className={cn(column.hideHeader && "sr-only")}>{column.label ?? column.header}</span>
      )}
    </th>
  );
}

function Row<T>({ id, row, columns, onOpen, selection }: TableProps<T> & { id: string; row: T }): ReactNode {
  return (
    <tr
      className={cn(
        onOpen && "cursor-pointer hover:bg-muted/60",
        selection?.ids.has(id) && "bg-info-soft/60",
      )}
      onClick={({ target, currentTarget }) => {
        // Ignore clicks on a cell's own controls, and those that bubble up from dialogs that they open.
        const element = target as Element;
        if (currentTarget.contains(element) && !element.closest("a, button, input")) onOpen?.(row);
      }}
    >
      {selection && (
        <td className="pl-4">
          <SelectBox label={`Select ${id}`} ids={[id]} selection={selection} />
        </td>
      )}
      {columns.map((column, index) => (
        <td key={column.header} className={cn("py-2.5", cellClass(column))}>
          {index === 0 && onOpen ? (
            <button type="button" onClick={() => onOpen(row)} className="rounded-xs text-left">
              {column.cell(row)}
            </button>
          ) : (
            column.cell(row)
          )}
          {index === 0 &&
            columns.map(
              ({ header, from, narrow }) =>
                from &&
                narrow && (
                  <div
                    key={header}
                    className={cn("mt-0.5 text-subtle text-xs empty:hidden", SHOWN_BELOW[from])}
                  >
                    {narrow(row)}
                  </div>
                ),
            )}
        </td>
      ))}
    </tr>
  );
}

function SelectBox({
  label,
  ids,
  selection,
}: {
  label: string;
  ids: string[];
  selection: Selection;
}): ReactNode {
  const checked = ids.every((id) => selection.ids.has(id));
  const toggle = (): void => {
    const next = new Set(selection.ids);
    for (const id of ids) next[checked ? "delete" : "add"](id);
    selection.onChange(next);
  };
  return <Checkbox aria-label={label} checked={checked} onChange={toggle} />;
}
