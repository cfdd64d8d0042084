import { parentPort, workerData } from "node:worker_threads";
import type { Replay } from "@/server/reports/what-if";
import { replay } from "@/sim/benchmark/replay";

parentPort?.postMessage((workerData as Replay[]).map(replay));
