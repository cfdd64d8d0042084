import type { HostFault, HostLogLine } from "./condition";

type Entry = readonly [HostLogLine["source"], string];

interface Traces {
  /** The processes that the fault kills. */
  ends?: readonly string[];
  once?: readonly Entry[];
  repeated?: readonly Entry[];
  everySeconds?: number;
  /** How long it takes for the repeated lines to begin. */
  afterMinutes?: number;
  /** What `nvidia-smi` prints in place of its table. */
  gpuError?: string;
}

const EVERYTHING = ["entrypoint.sh", "aria2c", "cuzk-bench", "cuzk-daemon", "curio"];
const TASK_FAILED = "ERROR harmonytask: Do() returned error type=PoRep";
const UNAVAILABLE: Entry = [
  "curio",
  `${TASK_FAILED} error="cuzk Prove RPC: rpc error: code = Unavailable desc = connection refused"`,
];
const NO_KEEPALIVE: Entry = [
  "curio",
  "ERROR harmonytask: Cannot keepalive: dial tcp 127.0.0.1:5433: connect: connection refused",
];

/** The fragments that name each failure are cuzk's and Curio's own. The text around them is made up. */
export const FAULTS: Record<HostFault, Traces> = {
  killed: { ends: EVERYTHING },
  setup_died: {
    ends: EVERYTHING,
    once: [["setup", "/usr/local/bin/entrypoint.sh: line 31: jq: command not found"]],
  },
  oom_kill: {
    ends: ["cuzk-daemon"],
    once: [
      [
        "setup",
        "/usr/local/bin/entrypoint.sh: line 212:  4410 Killed                  cuzk-daemon --config /etc/cuzk.toml",
      ],
    ],
    repeated: [UNAVAILABLE],
  },
  too_little_ram: {
    repeated: [
      ["cuzk", "ERROR cuzk_core::memory: acquire request exceeds total budget amount_gib=70 total_gib=58"],
    ],
  },
  daemon_down: { ends: ["cuzk-daemon"], repeated: [UNAVAILABLE] },
  daemon_hung: {
    afterMinutes: 30,
    repeated: [["curio", `${TASK_FAILED} error="cuzk Prove RPC: rpc error: code = DeadlineExceeded"`]],
  },
  cuda_error: {
    repeated: [
      [
        "cuzk",
        "ERROR cuzk_core::engine: partition GPU proving failed error=an illegal memory access was encountered",
      ],
    ],
  },
  driver: {
    ends: ["cuzk-daemon"],
    once: [["cuzk", "ERROR cuzk_daemon: No CUDA devices available"]],
    gpuError: "Failed to initialize NVML: Driver/library version mismatch",
  },
  // The Xid itself is in the kernel's log, which a container seldom may read.
  xid: {
    repeated: [["cuzk", "ERROR cuzk_core::engine: GPU prove start failed error=unspecified launch failure"]],
    gpuError: "Unable to determine the device handle for GPU0000:41:00.0: Unknown Error",
  },
  bad_proofs: {
    repeated: [
      ["cuzk", "INFO cuzk_core::engine: all partitions complete, proof assembled job_id=porep-1000-77"],
      ["cuzk", "ERROR cuzk_core::engine: PoRep proof self-check FAILED job_id=porep-1000-77"],
    ],
  },
  disk_full: { repeated: [["setup", "write error: No space left on device"]] },
  download_stalled: {},
  missing_parameters: {
    repeated: [["cuzk", "ERROR cuzk_core::srs_manager: SRS param file not found circuit_id=porep-32g"]],
  },
  tunnel_down: { repeated: [NO_KEEPALIVE] },
  database_unreachable: { repeated: [NO_KEEPALIVE] },
  machine_row_deleted: {
    repeated: [["curio", "ERROR harmonytask: Unable to check schedulable status: no rows in result set"]],
  },
  chain_unreachable: {
    ends: ["curio"],
    once: [["curio", "ERROR curio: failed to establish connection with all chain nodes"]],
  },
  storage_unreachable: {
    repeated: [
      [
        "curio",
        `${TASK_FAILED} error="failed to generate vanilla proof: dial tcp 10.0.4.2:12300: i/o timeout"`,
      ],
    ],
  },
  crash_loop: { everySeconds: 20, repeated: [["cuzk", "INFO cuzk_daemon: cuzk-daemon starting"]] },
};
