import { logged, ownWords, type Signature, warned } from "./define";

export const tooLittleRam: Signature = {
  cause: "too_little_ram",
  summary: "It has too little memory for these jobs.",
  fatal: true,
  find: (evidence) => [
    ...logged(evidence, ownWords(evidence).tooLittleRam),
    // A program can fall back to unpinned memory.
    ...warned(evidence, /cudaHostAlloc failed/),
  ],
};
