import { logged, type Signature } from "./define";

export const daemonHung: Signature = {
  cause: "daemon_hung",
  summary: "Its proving daemon is hung.",
  rebootHelps: true,
  find: (evidence) => logged(evidence, /cuzk Prove RPC.*DeadlineExceeded/),
};
