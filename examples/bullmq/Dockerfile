# An image for worker.mjs, with nothing of Fleetwarden's in it. Its worker_command is `node /app/worker.mjs`.
FROM node:22-bookworm
WORKDIR /app
RUN npm install bullmq@6.9.0 ioredis@5.11.1
COPY worker.mjs .
