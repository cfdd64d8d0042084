import { dialect } from "@/server/providers/dialect";

/** What a node is taken to run when it records no version, beside others that do. */
export const BEFORE_VERSIONS = "a release before 1.28.1";

interface Node {
  id: string;
  name: string | null;
  alive: boolean;
  version?: string;
}

/** Curio records `1.28.4 abcdef1`. The commit is left out, since a package and a build of one release may differ in it. */
export function releaseOf(version: string): string {
  return version.replace(/ [\da-f]+$/, "");
}

/** The releases that the operator's own nodes run. A rental's row outlives it for a while, and is known by its name. */
export function clusterVersions(nodes: readonly Node[], rentedIds: ReadonlySet<string | null>): string[] {
  const own = nodes.filter(
    ({ id, name, alive }) => alive && !rentedIds.has(id) && !dialect.isContainerName(name ?? ""),
  );
  return [...new Set(own.flatMap(({ version }) => (version ? releaseOf(version) : [])))].sort();
}
