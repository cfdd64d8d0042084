import { logged, type Signature } from "./define";

export const cudaError: Signature = {
  cause: "cuda_error",
  summary: "Proving fails on its GPU.",
  rebootHelps: true,
  fatal: true,
  find: (evidence) => logged(evidence, /GPU prove start failed|GPU proving failed|task panicked/),
};
