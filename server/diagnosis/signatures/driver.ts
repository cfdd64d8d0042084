import { logged, printed, type Signature } from "./define";

const LOGGED =
  /No CUDA devices available|driver version is insufficient|Driver\/library version mismatch|no kernel image/;
const PRINTED =
  /Driver\/library version mismatch|couldn't communicate with the NVIDIA driver|No devices were found/;

export const driver: Signature = {
  cause: "driver",
  summary: "The host's NVIDIA driver does not work with the image.",
  fatal: true,
  find: (evidence) => [...logged(evidence, LOGGED), ...printed(evidence, "gpu", PRINTED)],
};
