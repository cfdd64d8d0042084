import { z } from "zod";
import { argsOf } from "@/server/actions/ledger";
import { silentUntil } from "@/server/actions/proposals";
import type { DrainArgs } from "@/server/actions/types";
import { counted, duration } from "@/server/core/format";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { type Action, ActionKind, ActionStatus, Prisma } from "@/server/db/types";
import { inView } from "./scope";
import { idSchema, iso, timeSchema } from "./wire";

export const actionSchema = z.object({
  id: z.number(),
  kind: z.enum(ActionKind),
  pool: z.string(),
  actor: z.string(),
  author: z.string().nullable().describe("Whose message to the agent led to it"),
  status: z.enum(ActionStatus),
  vast_id: z.number().nullable(),
  reason: z.string(),
  summary: z.string().describe("What was asked for, in a few words"),
  code: z.string().nullable(),
  outcome: z.string().nullable().describe("Why it was refused, needs approval or failed"),
  count: z.number().describe("How many identical refusals or observations share this row"),
  dollars_per_hour: z
    .number()
    .nullable()
    .describe(
      "What it changes in the hourly bill, or will if approved; null if another row counts it, or it was not done",
    ),
  args: z.record(z.string(), z.unknown()),
  evidence: z.record(z.string(), z.unknown()).describe("What the gate knew when it decided"),
  run_id: z.number().nullable(),
  parent_id: z.number().nullable(),
  created_at: timeSchema,
  updated_at: timeSchema,
  expires_at: timeSchema.nullable(),
  silent_until: timeSchema
    .nullable()
    .describe("After a rejection that has not been undone, when the planner may ask again"),
  decided_by: z.string().nullable(),
  note: z.string().nullable(),
});

export const actionFilterSchema = z.object({
  status: z.enum(ActionStatus).optional(),
  kind: z.enum(ActionKind).optional(),
  actor: z.string().max(200).optional().describe("Who asked or decided; `operator` includes named tokens"),
  vast_id: idSchema.optional(),
  search: z
    .string()
    .max(200)
    .optional()
    .describe("Words in the summary, reason, outcome, note or a name, or an id"),
});

export const actionPageSchema = z.object({
  actions: z.array(actionSchema).describe("Newest first"),
  next_before: z.number().nullable().describe("Pass it as `before` for older actions; null at the end"),
});

export type ActionView = z.infer<typeof actionSchema>;
export type ActionFilter = z.infer<typeof actionFilterSchema>;
export type ActionPage = z.infer<typeof actionPageSchema>;

const VERBS: Record<ActionKind, string> = {
  rent: "Rent",
  stop: "Stop",
  start: "Start",
  reboot: "Reboot",
  drain: "Drain",
  undrain: "Undo the drain of",
  destroy: "Destroy",
  set_capacity: "Set capacity to",
  adopt: "Adopt",
};

function objectOf(action: Action): string {
  const { vastId } = action;
  const request = argsOf(action);
  if (request.kind === "set_capacity") {
    const { minInstances, maxInstances, minutes } = request;
    const limits = [
      minInstances !== undefined && `at least ${minInstances}`,
      maxInstances !== undefined && `at most ${maxInstances}`,
    ];
    return `${limits.filter(Boolean).join(" and ") || "the settings"} for ${duration(minutes)}`;
  }
  const next = action.kind === "drain" && argsOf<DrainArgs>(action).next;
  if (vastId !== null) return `instance ${vastId}${next ? `, then ${next} it` : ""}`;
  if (request.kind !== "rent") return "an instance";
  return counted(request.count, request.trialDollars === undefined ? "machine" : "trial machine");
}

/** A drain and an approval lead to rows of their own, which carry the cost. */
function changesTheBill({ kind, status, vastId }: Action): boolean {
  if (kind === "drain" || (kind === "destroy" && vastId === null)) return false;
  return ["awaiting_approval", "pending", "unconfirmed", "done"].includes(status);
}

export function actionView(action: Action): ActionView {
  return {
    id: action.id,
    kind: action.kind,
    pool: action.pool,
    actor: action.actor,
    author: action.author,
    status: action.status,
    vast_id: action.vastId,
    reason: action.reason,
    summary: `${VERBS[action.kind]} ${objectOf(action)}${action.pool === DEFAULT_POOL ? "" : ` (pool ${action.pool})`}`,
    code: action.code,
    outcome: action.outcome,
    count: action.count,
    dollars_per_hour: changesTheBill(action) ? action.dollarsPerHour : null,
    args: snakeCased(action.args),
    evidence: snakeCased(action.evidence),
    run_id: action.runId,
    parent_id: action.parentId,
    created_at: action.createdAt.toISOString(),
    updated_at: action.updatedAt.toISOString(),
    expires_at: iso(action.expiresAt),
    silent_until: iso(silentUntil(action)),
    decided_by: action.decidedBy,
    note: action.note,
  };
}

function snakeCased(object: Prisma.JsonValue): Record<string, unknown> {
  const rename = (key: string): string => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [rename(key), value]));
}

/** An action's summary, up to its duration and pool. It is not stored, so a search has to build it. */
const SUMMARY = Prisma.sql`concat(${JSON.stringify(VERBS)}::text::jsonb ->> kind::text, ' ', CASE
  WHEN kind = 'set_capacity'
    THEN concat_ws(' and ', 'at least ' || (args ->> 'minInstances'), 'at most ' || (args ->> 'maxInstances'))
  WHEN "vastId" IS NOT NULL THEN concat('instance ', "vastId", ', then ' || (args ->> 'next') || ' it')
  WHEN kind = 'rent' THEN concat(args ->> 'count', CASE WHEN args ->> 'trialDollars' IS NOT NULL THEN ' trial' END,
    ' machine', CASE WHEN args ->> 'count' <> '1' THEN 's' END)
  ELSE 'an instance' END)`;

function matching(search: string): Prisma.Sql {
  // A search may read the whole ledger, and folding only ASCII letters is four times as fast.
  const collation = Prisma.raw(/^[ -~]*$/.test(search) ? '"C"' : '"default"');
  const words = search.replace(/^(set capacity .*) for .*| \(pool .*\)$/i, "$1");
  const text = Prisma.sql`concat_ws(E'\n', ${SUMMARY}, reason, outcome, note, actor, author, "decidedBy", pool)`;
  const matches = [
    Prisma.sql`strpos(lower(${text} COLLATE ${collation}), (SELECT lower(${words}::text COLLATE ${collation}))) > 0`,
  ];
  const id = idSchema.safeParse(Number(search.replace(/^(?:(?:action|request) )?#?/i, "") || undefined));
  if (id.success) matches.push(Prisma.sql`${id.data} IN (id, "vastId")`);
  return Prisma.join(matches, " OR ", "(", ")");
}

function where({ status, kind, vast_id, ...filter }: ActionFilter, before: number | undefined): Prisma.Sql {
  const search = plainText(filter.search ?? "").trim();
  const actor = plainText(filter.actor ?? "");
  const conditions = [
    Prisma.sql`true`,
    status && Prisma.sql`status = ${status}::text::"ActionStatus"`,
    kind && Prisma.sql`kind = ${kind}::text::"ActionKind"`,
    actor &&
      Prisma.sql`${actor} IN (actor, split_part(actor, ':', 1), "decidedBy", split_part("decidedBy", ':', 1))`,
    vast_id !== undefined && Prisma.sql`"vastId" = ${vast_id}`,
    before !== undefined && Prisma.sql`id < ${before}`,
    search && matching(search),
  ];
  return Prisma.join(conditions.filter(Boolean), " AND ");
}

/** A page of the ledger. */
export async function listActions(
  core: Core,
  { limit, before, ...filter }: ActionFilter & { limit: number; before?: number },
): Promise<ActionPage> {
  const found = await core.db.$queryRaw<{ id: number }[]>`
    SELECT id FROM "Action" WHERE ${where(filter, before)} AND ${inView(core)} ORDER BY id DESC LIMIT ${limit + 1}`;
  const rows = await core.db.action.findMany({
    where: { id: { in: found.map(({ id }) => id) } },
    orderBy: { id: "desc" },
  });
  const actions = rows.slice(0, limit).map(actionView);
  return { actions, next_before: rows.length > limit ? (actions.at(-1)?.id ?? null) : null };
}

/** Matches requests that can still be approved. An expired one keeps its status until the next tick. */
export function stillWaiting(now: Date): Prisma.ActionWhereInput {
  return { status: "awaiting_approval", expiresAt: { gt: now } };
}

const DECIDED_SHOWN = 20;

export async function approvalsReport(core: Core): Promise<{ waiting: ActionView[]; decided: ActionView[] }> {
  const { action } = core.db;
  const waiting = await action.findMany({ where: stillWaiting(core.clock.now()), orderBy: { id: "asc" } });
  const decided = await action.findMany({
    where: { status: { not: "awaiting_approval" }, expiresAt: { not: null } },
    orderBy: { id: "desc" },
    take: DECIDED_SHOWN,
  });
  return { waiting: waiting.map(actionView), decided: decided.map(actionView) };
}
