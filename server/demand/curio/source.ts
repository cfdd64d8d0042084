import memoizeOne from "memoize-one";
import type { DemandSettings, DemandSource, SourceDefinition, SourceTools } from "../types";
import { parseCurioUrl } from "./address";
import { type Catalog, readCatalog } from "./catalog";
import { chainHeight } from "./chain";
import { connectToCurio, type Query, type TransactionOptions } from "./connection";
import { inspectCurio } from "./inspect";
import { onlyProofTypes } from "./only-types";
import { readProofshare, readSealing, readSnap } from "./pipelines";
import { toReading } from "./reading";
import { probeStorage, readStorage, storageGrantNotices } from "./storage";
import { readMachines, readPastArrivals, readResults, readTasks } from "./tasks";

/** Workers look for a cordon every 30 s. */
const CORDON_DELAY_SECONDS = 40;

const HISTORY_TIMEOUT_MS = 60_000;

export const curio: SourceDefinition = {
  help: "Curio's database. It may list several hosts: `postgres://USER:PASSWORD@HOST1,HOST2:5433/DATABASE`.",
  checkAddress: parseCurioUrl,
  open: curioSource,
};

/** Reads Curio's own tables. The cordon is the only write. */
export function curioSource(url: string, tools: Pick<SourceTools, "fetch"> = { fetch }): DemandSource {
  const address = parseCurioUrl(url);
  const connection = connectToCurio(address);
  let mayCordon = true;

  /** The catalog is read each time, so an upgrade of Curio or a new grant needs no restart. */
  async function withCatalog<T>(
    failure: string,
    body: (query: Query, catalog: Catalog) => Promise<T>,
    options?: TransactionOptions,
  ): Promise<T> {
    try {
      return await connection.transact(async (query) => {
        const catalog = await readCatalog(query, address.schema);
        mayCordon = catalog.mayCordon;
        return body(query, catalog);
      }, options);
    } catch (cause) {
      throw new Error(failure, { cause });
    }
  }

  function cordon(workerId: string, cordoned: boolean): Promise<void> {
    const update = async (query: Query, catalog: Catalog): Promise<void> => {
      if (!catalog.mayCordon) return;
      await query("UPDATE harmony_machines SET unschedulable = $2 WHERE id || '@' || host_and_port = $1", [
        workerId,
        cordoned,
      ]);
    };
    return withCatalog("Curio's cordon could not be changed", update, { write: true });
  }

  const readCluster = memoizeOne(
    async (_round: object, now: Date, network: DemandSettings["curio_network"]) => {
      // One snapshot, or a sector that gets its task between two queries would be counted twice or not at all.
      const { storage, ...cluster } = await withCatalog(
        "Curio's database could not be read",
        async (query, catalog) => {
          const height = chainHeight(now, network);
          const rows = {
            tasks: await readTasks(query, now),
            machines: await readMachines(query, catalog, now),
            results: await readResults(query, now),
            sealing: await readSealing(query, catalog, height),
            snap: await readSnap(query, catalog, height),
            proofshare: await readProofshare(query, catalog, now),
          };
          return {
            rows,
            notices: storageGrantNotices(catalog, address.schema),
            storage: await readStorage(query, catalog),
          };
        },
      );
      return { ...cluster, ...(storage && { storage: await probeStorage(storage, tools.fetch) }) };
    },
  );

  return {
    troubleshooting:
      "Check the hosts, port and password in `CURIO_DATABASE_URL`, and create the role as docs/curio.md shows.",
    hasStorage: true,
    async read(now, settings, share) {
      const { rows, ...rest } = await readCluster(share?.round ?? {}, now, settings.curio_network);
      return { ...toReading(onlyProofTypes(rows, settings.queue_names, share?.except)), ...rest };
    },
    // Without the column or the grant, a drain waits for empty readings, as it does for any other queue.
    get cordon() {
      return mayCordon ? cordon : undefined;
    },
    cordonDelaySeconds: CORDON_DELAY_SECONDS,
    inspect: (now, settings) =>
      withCatalog("Curio's database could not be inspected", (query, catalog) => {
        const height = chainHeight(now, settings.curio_network);
        return inspectCurio({ query, catalog, schema: address.schema, now, height });
      }),
    pastArrivals: (from, to) =>
      withCatalog(
        "Curio's task history could not be read",
        (query, catalog) => readPastArrivals(query, catalog, from, to),
        {
          timeoutMs: HISTORY_TIMEOUT_MS,
        },
      ),
    close: () => connection.close(),
  };
}
