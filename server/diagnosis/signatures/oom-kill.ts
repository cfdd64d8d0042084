import { logged, type Signature } from "./define";

/** The shell's notice of a SIGKILL, and the exit status that goes with one. */
const KILLED = /(?:^|\d +)Killed\b|\bexit(?:ed)?(?: with)?(?: code| status)?:? 137\b/;

export const oomKill: Signature = {
  cause: "oom_kill",
  summary: "Its worker was killed for using too much memory.",
  rebootHelps: true,
  find(evidence) {
    const kills = evidence.host?.oomKills ?? null;
    // Trust the kernel's count of kills over the log, since anyone can send a SIGKILL.
    if (kills === 0) return [];
    const wasWorker = Boolean(evidence.missingProcesses?.length) && evidence.instance.readyAt !== null;
    const counts = kills !== null && (evidence.movement.newOomKills > 0 || wasWorker);
    return [
      ...logged(evidence, KILLED),
      ...(counts ? [{ source: "memory", text: `oom_kill ${kills}` }] : []),
    ];
  },
};
