import type { Core } from "@/server/db/core";
import type { Diagnosis } from "@/server/db/types";

/** Each instance's latest finished diagnosis, by instance id. `evidence` is left out, as null, for its size. */
export async function latestDiagnoses(
  { db }: Pick<Core, "db">,
  instanceIds: readonly number[],
): Promise<Map<number, Diagnosis>> {
  if (instanceIds.length === 0) return new Map();
  const latest = await db.$queryRaw<{ id: number }[]>`
    SELECT newest.id
    FROM json_array_elements_text(${JSON.stringify(instanceIds)}::text::json) AS wanted, LATERAL (
      SELECT id FROM "Diagnosis" WHERE "instanceId" = wanted::int AND "finishedAt" IS NOT NULL
      ORDER BY id DESC LIMIT 1
    ) AS newest`;
  if (latest.length === 0) return new Map();
  const rows = await db.diagnosis.findMany({
    where: { id: { in: latest.map(({ id }) => id) } },
    omit: { evidence: true },
  });
  return new Map(rows.map((row) => [row.instanceId, { ...row, evidence: null }]));
}
