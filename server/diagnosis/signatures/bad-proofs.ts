import { logged, type Signature } from "./define";

export const badProofs: Signature = {
  cause: "bad_proofs",
  summary: "Its proofs do not verify, which points to faulty memory or a faulty GPU.",
  fatal: true,
  find: (evidence) => logged(evidence, /self-check FAILED|proof check failed/),
};
