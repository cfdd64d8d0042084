/** YugabyteDB's default port. */
const DEFAULT_PORT = "5433";

const EXAMPLE = "postgres://USER:PASSWORD@HOST1,HOST2:5433/yugabyte";
const ADDRESS = /^(postgres(?:ql)?:\/\/)(?:([^/]*)@)?([^/?]*)([^?]*)(?:\?(.*))?$/;
const HOST = /^(\[[\da-f:.]+\]|[\w.%-]*)(?::(\d{1,5}))?$/i;

export interface CurioAddress {
  /** In the order to try them. `name` is safe to show. */
  hosts: { name: string; connectionString: string }[];
  schema: string;
}

/**
 * Reads a PostgreSQL address that may list several hosts. A port on the last host alone serves them all, as with
 * Curio's own `CURIO_DB_HOST` and `CURIO_DB_PORT`.
 */
export function parseCurioUrl(text: string): CurioAddress {
  const [, scheme, credentials, hostList = "", path = "", query] = ADDRESS.exec(text.trim()) ?? [];
  const hosts = hostList.split(",").map((host) => HOST.exec(host.trim()));
  const parameters = new URLSearchParams(query);
  const isNamed = (host: RegExpExecArray | null): boolean => !!host && (!!host[1] || parameters.has("host"));
  if (!scheme || !hosts.every(isNamed) || hosts.some((host) => Number(host?.[2]) > 65_535)) {
    throw new Error(`expected ${EXAMPLE}, with any / ? or # in the password percent-encoded`);
  }

  const inOptions = /search_path=(\w+)/.exec(parameters.get("options") ?? "")?.[1];
  const schema = parameters.get("search_path") ?? parameters.get("schema") ?? inOptions ?? "curio";
  const sharedPort = hosts.at(-1)?.[2] ?? DEFAULT_PORT;
  const user = credentials === undefined ? "" : `${credentials.replaceAll("#", "%23")}@`;
  const rest = `${path.length > 1 ? path : "/yugabyte"}${query ? `?${query}` : ""}`;
  return {
    schema,
    hosts: hosts.map((host) => {
      const name = `${host?.[1] || "localhost"}:${host?.[2] ?? sharedPort}`;
      return { name, connectionString: `${scheme}${user}${name}${rest}` };
    }),
  };
}
