import { logged, type Signature } from "./define";

export const databaseUnreachable: Signature = {
  cause: "database_unreachable",
  summary: "It cannot reach Curio's database.",
  shared: true,
  silences: true,
  find: (evidence) => logged(evidence, /Cannot keepalive|Could not record completion/),
};
