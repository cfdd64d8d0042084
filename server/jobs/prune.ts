import { pruneAgent } from "@/server/agent/prune";
import { pruneAlerts } from "@/server/alerts/prune";
import { after, DAY_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { Prisma } from "@/server/db/types";
import { pruneDemandHistory } from "@/server/demand/history";

const LOG_DAYS = 14;
const EVIDENCE_DAYS = 7;
/** How long to keep old diagnoses, bans and state changes, which serve only as history. */
const DETAIL_DAYS = 90;

type Pruner = (core: Core) => Promise<unknown>;

/**
 * Lists every table, so that a new one does not compile without a retention rule. `books` are kept for ever; `bounded`
 * tables hold a fixed set of rows, or are limited where they are written.
 */
const RETENTION: Record<Prisma.ModelName, Pruner | "books" | "bounded"> = {
  Action: "books",
  Instance: "books",
  Spend: "books",
  Pool: "books",
  ModelUsage: "books",
  SettingChange: "books",
  Token: "books",
  Installation: "bounded",
  EndedSession: "bounded",
  Setting: "bounded",
  Fact: "bounded",
  AgentNote: "bounded",
  Lease: "bounded",
  AgentRun: pruneAgent,
  Trigger: pruneAgent,
  Alert: pruneAlerts,
  AlertDelivery: pruneAlerts,
  DemandSample: pruneDemandHistory,
  Diagnosis: pruneDiagnoses,
  LogChunk: (core) => core.db.logChunk.deleteMany({ where: { at: { lt: daysAgo(core, LOG_DAYS) } } }),
  Ban: (core) => core.db.ban.deleteMany({ where: { expiresAt: { lt: daysAgo(core, DETAIL_DAYS) } } }),
  Pace: (core) => core.db.pace.deleteMany({ where: { nextAt: { lt: daysAgo(core, 1) } } }),
  StateChange: (core) => core.db.$executeRaw`DELETE FROM "StateChange" WHERE ${ofLongGoneInstance(core)}`,
  Registration: (core) => core.db.$executeRaw`DELETE FROM "Registration" WHERE ${ofLongGoneInstance(core)}`,
};

export async function prune(core: Core): Promise<void> {
  for (const rule of new Set(Object.values(RETENTION))) {
    if (typeof rule === "function") await rule(core);
  }
}

async function pruneDiagnoses(core: Core): Promise<void> {
  await core.db.diagnosis.deleteMany({ where: { finishedAt: { lt: daysAgo(core, DETAIL_DAYS) } } });
  await core.db.diagnosis.updateMany({
    where: { finishedAt: { lt: daysAgo(core, EVIDENCE_DAYS) }, evidence: { not: Prisma.DbNull } },
    data: { evidence: Prisma.DbNull },
  });
}

function ofLongGoneInstance(core: Core): Prisma.Sql {
  return Prisma.sql`"instanceId" IN (
    SELECT id FROM "Instance" WHERE state = 'gone' AND "goneAt" < ${daysAgo(core, DETAIL_DAYS)})`;
}

function daysAgo(core: Core, days: number): Date {
  return after(core.clock.now(), -days * DAY_MS);
}
