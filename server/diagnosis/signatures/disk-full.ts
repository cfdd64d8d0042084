import { logged, ownWords, type Signature, warned } from "./define";

const FULL_BELOW_KB = 100 * 1024;

export const diskFull: Signature = {
  cause: "disk_full",
  summary: "Its disk is full.",
  // Every rental gets the same disk, so `worker_disk_gb` may be too small.
  shared: true,
  fatal: true,
  find(evidence) {
    const { optionalWriteFailed } = ownWords(evidence);
    return [
      ...logged(evidence, /No space left on device/i).filter(({ text }) => !optionalWriteFailed?.test(text)),
      ...warned(evidence, optionalWriteFailed),
      ...(evidence.host?.disks ?? [])
        .filter((disk) => disk.availableKb < FULL_BELOW_KB)
        .map((disk) => ({ source: "disk", text: disk.line })),
    ];
  },
};
