import type { Core } from "@/server/db/core";
import { type ActionFilter, type ActionView, listActions } from "./actions";
import { type Cell, csvRows, toCsv } from "./csv";
import { poolColumn } from "./scope";

/** The embedded database shares the thread that reconciles, so the ledger is read a little at a time. */
const ROWS_AT_A_TIME = 500;

const COLUMNS: Record<string, (action: ActionView) => Cell> = {
  id: (action) => action.id,
  created_at: (action) => new Date(action.created_at),
  updated_at: (action) => new Date(action.updated_at),
  kind: (action) => action.kind,
  status: (action) => action.status,
  actor: (action) => action.actor,
  vast_id: (action) => action.vast_id,
  summary: (action) => action.summary,
  reason: (action) => action.reason,
  code: (action) => action.code,
  outcome: (action) => action.outcome,
  count: (action) => action.count,
  dollars_per_hour: (action) => (action.status === "awaiting_approval" ? null : action.dollars_per_hour),
  decided_by: (action) => action.decided_by,
  note: (action) => action.note,
  run_id: (action) => action.run_id,
  parent_id: (action) => action.parent_id,
  author: (action) => action.author,
};

/** Every action that passes the filter, newest first, however many there are. */
export function actionsCsv(core: Core, filter: ActionFilter): ReadableStream<Uint8Array> {
  let before: number | undefined;
  let columns = COLUMNS;
  return new ReadableStream({
    async start() {
      columns = { ...COLUMNS, ...(await poolColumn(core)) };
    },
    async pull(controller) {
      await core.clock.sleep(0);
      const page = await listActions(core, { ...filter, before, limit: ROWS_AT_A_TIME });
      controller.enqueue(Buffer.from((before === undefined ? toCsv : csvRows)(page.actions, columns)));
      if (page.next_before === null) controller.close();
      else before = page.next_before;
    },
  });
}
