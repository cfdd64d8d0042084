import { counted } from "@/server/core/format";
import type { SourceFinding } from "../types";
import { type Catalog, OPTIONAL_TABLES, STORAGE_TABLES } from "./catalog";
import type { Query } from "./connection";

/** Heartbeats come each minute and count for three, so two minutes out of step makes live workers look dead. */
const MAX_SKEW_SECONDS = 30;

/** A seed lies at most 150 epochs ahead. This allows a day on top. */
const MAX_SEED_LEAD_EPOCHS = 3_030;
const MAX_SEED_AGE_EPOCHS = 365 * 2_880;

interface Inspection {
  query: Query;
  catalog: Catalog;
  schema: string;
  now: Date;
  height: number;
}

/** Finds problems that would make successful readings misleading, or a drain unsafe. */
export async function inspectCurio(inspection: Inspection): Promise<SourceFinding[]> {
  const [session] = await inspection.query<{ at: Date }>("SELECT statement_timestamp() AS at");
  if (!session) return [];
  return [
    ...grants(inspection),
    ...clockSkew((session.at.getTime() - inspection.now.getTime()) / 1_000),
    ...(await wrongNetwork(inspection)),
  ];
}

function grants({ catalog, schema }: Inspection): SourceFinding[] {
  const { role } = catalog;
  // Every reading carries a notice of its own about the storage tables.
  const forbidden = catalog.forbidden.filter((table) => !STORAGE_TABLES.includes(table));
  const findings: SourceFinding[] = [];
  if (forbidden.length > 0) {
    const isOptional = forbidden.every((table) => OPTIONAL_TABLES.includes(table));
    findings.push({
      status: isOptional ? "warn" : "fail",
      message: `The role may not read ${counted(forbidden.length, "table")}${isOptional ? ", so deal deadlines or proofs sent to the market go unseen" : ""}.`,
      fix: `Run \`GRANT SELECT ON ${forbidden.map((table) => `${schema}.${table}`).join(", ")} TO ${role};\``,
    });
  }
  if (!catalog.mayCordon) {
    findings.push({
      status: "warn",
      message: "Workers cannot be cordoned, so one that is draining may go on taking jobs.",
      fix: catalog.has("harmony_machines", "unschedulable")
        ? `Run \`GRANT UPDATE (unschedulable) ON ${schema}.harmony_machines TO ${role};\``
        : "Upgrade Curio to v1.24.4 or later.",
    });
  }
  if (!catalog.has("harmony_machine_details", "machine_name")) {
    findings.push({
      status: "warn",
      message: "This Curio does not record node names, so rentals cannot be matched to their workers.",
      fix: "Upgrade Curio, or match each instance by hand on its page.",
    });
  }
  return findings;
}

function clockSkew(seconds: number): SourceFinding[] {
  if (Math.abs(seconds) <= MAX_SKEW_SECONDS) return [];
  return [
    {
      status: "fail",
      message: `The database's clock is ${Math.round(Math.abs(seconds))} s ${seconds > 0 ? "ahead of" : "behind"} this machine's, so heartbeats would be misjudged.`,
      fix: "Run NTP on both.",
    },
  ];
}

async function wrongNetwork({ query, catalog, height }: Inspection): Promise<SourceFinding[]> {
  if (!catalog.has("sectors_sdr_pipeline") || catalog.forbidden.includes("sectors_sdr_pipeline")) return [];
  const [newest] = await query<{ seed: number | null }>(
    "SELECT max(seed_epoch)::float8 AS seed FROM sectors_sdr_pipeline WHERE NOT failed",
  );
  const seed = newest?.seed ?? height;
  if (seed - height <= MAX_SEED_LEAD_EPOCHS && height - seed <= MAX_SEED_AGE_EPOCHS) return [];
  return [
    {
      status: "warn",
      message: `The newest seed is at epoch ${seed}, far from the chain's height of ${height}.`,
      fix: "Set `curio_network` to the chain that this Curio follows.",
    },
  ];
}
