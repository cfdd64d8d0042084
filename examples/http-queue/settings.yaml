workload: generic
worker_command: node examples/http-queue/worker.mjs
