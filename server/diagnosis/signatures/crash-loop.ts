import type { Signature } from "./define";

/** The benchmark restarts the daemon once, and the worker starts it afresh. */
const NORMAL_RESTARTS = 2;

export const crashLoop: Signature = {
  cause: "crash_loop",
  summary: "Its worker keeps restarting without finishing a job.",
  shared: true,
  fatal: true,
  find({ lines, measures, status }) {
    const restarts = status ? (measures.daemon?.restarts ?? 0) : 0;
    const resets = { source: "status", text: `its uptime has been reset ${restarts} times` };
    return [...lines.crashLoop, ...(restarts > NORMAL_RESTARTS ? [resets] : [])];
  },
};
