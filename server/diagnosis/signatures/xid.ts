import { logged, ownWords, printed, type Signature } from "./define";

const XID = /NVRM: Xid|fallen off the bus/;

export const xid: Signature = {
  cause: "xid",
  summary: "Its GPU has a hardware fault, which restarting the container cannot clear.",
  fatal: true,
  find(evidence) {
    const lost = printed(evidence, "gpu", /Unable to determine the device handle|GPU is lost/);
    // The kernel reports other tenants' GPUs too, so it counts only when ours is in trouble.
    const inTrouble =
      lost.length > 0 || logged(evidence, ownWords(evidence).gpuFailed).some((line) => !line.doubtful);
    return [...logged(evidence, XID), ...lost, ...(inTrouble ? printed(evidence, "kernel", XID) : [])];
  },
};
