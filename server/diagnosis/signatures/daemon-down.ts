import { logged, type Signature } from "./define";

export const daemonDown: Signature = {
  cause: "daemon_down",
  summary: "Its proving daemon is down.",
  rebootHelps: true,
  find: (evidence) => logged(evidence, /cuzk Prove RPC.*Unavailable/),
};
