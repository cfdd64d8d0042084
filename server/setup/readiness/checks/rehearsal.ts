import { defineFact } from "@/server/db/facts";
import { type Check, resultSchema } from "../check";

/** Whether the rehearsal's worker finished its job when it was sent a TERM. */
export const termCheckFact = defineFact("rehearsal.term", resultSchema, {
  status: "skip",
  message: "Whether the worker finishes its job on TERM has not been checked yet.",
  fix: "Add jobs to the queue. The check is made as soon as a worker holds one.",
});

export const term: Check = {
  title: "Finishing a job on TERM",
  run: ({ ctx }) => termCheckFact.read(ctx),
};

export const rehearsal: Check = {
  title: "Rehearsal",
  async run() {
    return {
      status: "warn",
      message: "This is a rehearsal, so vast.ai, your key, your image, SSH and the tunnels are not checked.",
      fix: "Stop it, set `VAST_API_KEY`, and run the checks again. Live mode starts by asking before it spends.",
    };
  },
};
