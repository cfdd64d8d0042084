import type { LogKnowledge } from "../types";

const GPU_FAILED = /GPU prove start failed|GPU proving failed|task panicked/;

/** What Curio, cuzk and the image's start-up script log when they fail. In each list, causes come before effects. */
export const CURIO_LOGS: LogKnowledge = {
  faults: [
    {
      cause: "missing_parameters",
      summary: "A parameter file is missing.",
      // The start-up script fetches what is missing; if every machine lacks it, the image is at fault.
      shared: true,
      rebootHelps: true,
      fatal: true,
      pattern: /SRS param file not found/,
    },
    {
      cause: "bad_proofs",
      summary: "Its proofs do not verify, which points to faulty memory or a faulty GPU.",
      fatal: true,
      pattern: /self-check FAILED|proof check failed/,
    },
    {
      cause: "cuda_error",
      summary: "Proving fails on its GPU.",
      rebootHelps: true,
      fatal: true,
      pattern: GPU_FAILED,
    },
  ],
  forgotten: [
    {
      cause: "machine_row_deleted",
      summary: "Curio has deleted its machine row, and it registers again only when restarted.",
      rebootHelps: true,
      silences: true,
      pattern: /(?:Unable to check schedulable status|failed to check node flags).*no rows/,
    },
  ],
  outages: [
    {
      cause: "database_unreachable",
      summary: "It cannot reach Curio's database.",
      shared: true,
      silences: true,
      pattern: /Cannot keepalive|Could not record completion/,
    },
    {
      cause: "chain_unreachable",
      summary: "It cannot reach a chain node.",
      shared: true,
      // Curio exits when it finds no chain node at its start.
      rebootHelps: true,
      pattern: /failed to establish connection with all chain nodes/,
    },
    {
      cause: "storage_unreachable",
      summary: "It cannot read sectors from your storage.",
      shared: true,
      pattern: /failed to generate vanilla proof|read snap vanilla proof/,
    },
    {
      cause: "daemon_down",
      summary: "Its proving daemon is down.",
      rebootHelps: true,
      pattern: /cuzk Prove RPC.*Unavailable/,
    },
    {
      cause: "daemon_hung",
      summary: "Its proving daemon is hung.",
      rebootHelps: true,
      pattern: /cuzk Prove RPC.*DeadlineExceeded/,
    },
  ],
  lines: {
    // cuzk goes on without its cache.
    optionalWriteFailed: /failed to save PCE/,
    tooLittleRam: /acquire request exceeds total budget/,
    gpuFailed: GPU_FAILED,
    downloadFailed: /aria2c fetch failed|checksum mismatch in param file/,
  },
};
