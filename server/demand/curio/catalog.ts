import { CurioSchemaError, type Query } from "./connection";

const REQUIRED_TABLES = ["harmony_task", "harmony_machines", "harmony_task_history"];

/** These tables hold demand or workers. If one exists and cannot be read, the whole reading fails. */
const DEMAND_TABLES = [
  "harmony_machine_details",
  "sectors_sdr_pipeline",
  "sectors_snap_pipeline",
  "proofshare_queue",
  "proofshare_meta",
];

/** These only refine a reading, so one that the role may not read is left out, and `doctor` says so. */
export const OPTIONAL_TABLES = [
  "sectors_sdr_initial_pieces",
  "sectors_snap_initial_pieces",
  "proofshare_client_requests",
];

/** If these cannot be read, storage is not watched, and a separate warning says so. */
export const STORAGE_TABLES = ["storage_path", "sector_path_url_liveness"];

/** What this cluster's release of Curio has, and what our role may do with it. */
export interface Catalog {
  has(table: string, column?: string): boolean;
  /** Tables that exist and that the role may not read. */
  forbidden: string[];
  mayCordon: boolean;
  /** Our role, quoted for a GRANT. */
  role: string;
}

/** Asks `pg_catalog`, because in `information_schema` a missing grant would pass for an older release. */
export async function readCatalog(query: Query, schema: string): Promise<Catalog> {
  const columns = await query<{ table: string; column: string; readable: boolean; writable: boolean }>(
    `SELECT relname AS table, attname AS column,
       has_column_privilege(c.oid, attnum, 'SELECT') AS readable,
       has_column_privilege(c.oid, attnum, 'UPDATE') AS writable
     FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
     WHERE nspname = $1 AND relname = ANY($2) AND attnum > 0 AND NOT attisdropped`,
    [schema, [...REQUIRED_TABLES, ...DEMAND_TABLES, ...OPTIONAL_TABLES, ...STORAGE_TABLES]],
  );
  const missing = REQUIRED_TABLES.find((table) => !columns.some((row) => row.table === table));
  if (missing) {
    throw new CurioSchemaError(
      `there is no table ${schema}.${missing}; check the database's name, or add ?search_path=SCHEMA`,
    );
  }
  const [usage] = await query<{ granted: boolean; role: string }>(
    "SELECT has_schema_privilege($1, 'USAGE') AS granted, quote_ident(current_user) AS role",
    [schema],
  );
  if (!usage?.granted) throw new CurioSchemaError(`permission denied for schema ${schema}`);

  const optional = [...OPTIONAL_TABLES, ...STORAGE_TABLES];
  const usable = columns.filter((row) => row.readable || !optional.includes(row.table));
  return {
    has: (table, column) => usable.some((row) => row.table === table && (!column || row.column === column)),
    forbidden: [...new Set(columns.filter((row) => !row.readable).map((row) => row.table))],
    role: usage.role,
    mayCordon: columns.some(
      (row) => row.table === "harmony_machines" && row.column === "unschedulable" && row.writable,
    ),
  };
}
