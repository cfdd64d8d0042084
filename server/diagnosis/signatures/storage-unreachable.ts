import { logged, type Signature } from "./define";

export const storageUnreachable: Signature = {
  cause: "storage_unreachable",
  summary: "It cannot read sectors from your storage.",
  shared: true,
  find: (evidence) => logged(evidence, /failed to generate vanilla proof|read snap vanilla proof/),
};
