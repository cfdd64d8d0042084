import { logged, type Signature } from "./define";

export const chainUnreachable: Signature = {
  cause: "chain_unreachable",
  summary: "It cannot reach a chain node.",
  shared: true,
  // Curio exits when it finds no chain node at its start.
  rebootHelps: true,
  find: (evidence) => logged(evidence, /failed to establish connection with all chain nodes/),
};
