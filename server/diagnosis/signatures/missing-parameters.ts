import { logged, type Signature } from "./define";

export const missingParameters: Signature = {
  cause: "missing_parameters",
  summary: "A parameter file is missing.",
  // The start-up script fetches what is missing; if every machine lacks it, the image is at fault.
  shared: true,
  rebootHelps: true,
  fatal: true,
  find: (evidence) => logged(evidence, /SRS param file not found/),
};
