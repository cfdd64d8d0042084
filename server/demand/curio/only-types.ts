import { missingName } from "../names";
import type { CurioRows } from "./reading";
import { PROOF_TYPES, type ProofType } from "./tasks";

/** The rows as they would be if Curio had only the proofs in `queue_names`. An empty list keeps all but `except`. */
export function onlyProofTypes(
  rows: CurioRows,
  names: readonly string[],
  except: readonly string[] = [],
): CurioRows {
  if (names.length + except.length === 0) return rows;
  // Curio has a fixed set of proof types, so any other name is a mistake.
  const unknown = names.find((name) => !PROOF_TYPES.includes(name as ProofType));
  if (unknown !== undefined) throw new Error(missingName("proof type", unknown, PROOF_TYPES).notice.message);

  const serves = (type: ProofType): boolean =>
    names.length > 0 ? names.includes(type) : !except.includes(type);
  return {
    ...rows,
    tasks: rows.tasks.filter(({ type }) => serves(type)),
    results: rows.results.filter(({ type }) => serves(type)),
    sealing: serves("PoRep") ? rows.sealing : [],
    snap: serves("UpdateProve") ? rows.snap : [],
    proofshare: serves("PSProve") ? rows.proofshare : null,
  };
}
