import { z } from "zod";
import { truncate } from "@/server/core/text";
import { listActions } from "@/server/reports/actions";
import { narrowed } from "@/server/reports/scope";
import { asRows } from "./rows";
import { defineTool, poolName } from "./tool";

export const readLedger = defineTool({
  name: "read_ledger",
  description: "The latest actions by anyone, newest first.",
  effect: "reads",
  input: z.object({ vast_id: z.int32().nullish(), pool: poolName }),
  async run(ctx, { vast_id, pool }) {
    const { actions } = await listActions(await narrowed(ctx, { pool }), {
      limit: 20,
      vast_id: vast_id || undefined,
    });
    return asRows(actions, {
      id: (action) => action.id,
      at: (action) => action.updated_at.slice(0, 16),
      actor: (action) => action.actor,
      request: (action) => action.summary,
      status: (action) => [action.status, action.code].filter(Boolean).join(" "),
      reason: (action) => truncate(action.reason, 120),
      operator_note: (action) => action.note ?? "",
    });
  },
});
