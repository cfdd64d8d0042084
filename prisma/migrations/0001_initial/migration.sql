-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "TokenRole" AS ENUM ('operator', 'read_only');

-- CreateEnum
CREATE TYPE "ActionKind" AS ENUM ('rent', 'stop', 'start', 'reboot', 'drain', 'undrain', 'destroy', 'set_capacity', 'adopt');

-- CreateEnum
CREATE TYPE "ActionStatus" AS ENUM ('awaiting_approval', 'approved', 'rejected', 'expired', 'withdrawn', 'refused', 'observed', 'pending', 'unconfirmed', 'done', 'failed');

-- CreateEnum
CREATE TYPE "TriggerKind" AS ENUM ('schedule', 'button', 'message', 'wake', 'approval', 'event', 'reset');

-- CreateEnum
CREATE TYPE "RunStatus" AS ENUM ('running', 'done', 'skipped', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "Severity" AS ENUM ('info', 'warning', 'critical');

-- CreateEnum
CREATE TYPE "AlertEvent" AS ENUM ('raised', 'repeated', 'cleared');

-- CreateEnum
CREATE TYPE "Finding" AS ENUM ('healthy', 'starting', 'degraded', 'failed', 'unknown');

-- CreateEnum
CREATE TYPE "InstanceState" AS ENUM ('unconfirmed', 'loading', 'parameters', 'benchmark', 'running', 'draining', 'stopped', 'destroying', 'gone');

-- CreateEnum
CREATE TYPE "StartOutcome" AS ENUM ('worked', 'dud', 'excused');

-- CreateTable
CREATE TABLE "Token" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "role" "TokenRole" NOT NULL,
    "hash" TEXT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "lastUsedAt" TIMESTAMPTZ(3),
    "revokedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Token_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Action" (
    "id" SERIAL NOT NULL,
    "kind" "ActionKind" NOT NULL,
    "status" "ActionStatus" NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "args" JSONB NOT NULL,
    "evidence" JSONB NOT NULL,
    "instanceId" INTEGER,
    "vastId" INTEGER,
    "runId" INTEGER,
    "parentId" INTEGER,
    "dollarsPerHour" DOUBLE PRECISION,
    "unhealthy" BOOLEAN NOT NULL DEFAULT false,
    "code" TEXT,
    "outcome" TEXT,
    "fingerprint" TEXT,
    "count" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "expiresAt" TIMESTAMPTZ(3),
    "decidedBy" TEXT,
    "note" TEXT,
    "dueAt" TIMESTAMPTZ(3),
    "sentAt" TIMESTAMPTZ(3),
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "driver" TEXT,

    CONSTRAINT "Action_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Trigger" (
    "id" SERIAL NOT NULL,
    "kind" "TriggerKind" NOT NULL,
    "detail" TEXT NOT NULL,
    "key" TEXT,
    "openKey" TEXT,
    "dueAt" TIMESTAMPTZ(3) NOT NULL,
    "raisedAt" TIMESTAMPTZ(3) NOT NULL,
    "runId" INTEGER,

    CONSTRAINT "Trigger_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentRun" (
    "id" SERIAL NOT NULL,
    "status" "RunStatus" NOT NULL,
    "driver" TEXT NOT NULL,
    "triggers" JSONB NOT NULL,
    "observation" TEXT NOT NULL,
    "messages" JSONB NOT NULL,
    "error" TEXT,
    "tokens" INTEGER NOT NULL DEFAULT 0,
    "claimed" JSONB,
    "action" BOOLEAN,
    "stateChanged" BOOLEAN,
    "kept" BOOLEAN NOT NULL DEFAULT false,
    "inContext" BOOLEAN NOT NULL DEFAULT false,
    "startedAt" TIMESTAMPTZ(3) NOT NULL,
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "AgentRun_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentNote" (
    "id" SERIAL NOT NULL,
    "text" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "AgentNote_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ModelUsage" (
    "day" TEXT NOT NULL,
    "purpose" TEXT NOT NULL,
    "calls" INTEGER NOT NULL,
    "promptTokens" INTEGER NOT NULL,
    "completionTokens" INTEGER NOT NULL,

    CONSTRAINT "ModelUsage_pkey" PRIMARY KEY ("day","purpose")
);

-- CreateTable
CREATE TABLE "Alert" (
    "id" SERIAL NOT NULL,
    "key" TEXT NOT NULL,
    "openKey" TEXT,
    "source" TEXT,
    "kind" TEXT NOT NULL,
    "severity" "Severity" NOT NULL,
    "title" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "path" TEXT,
    "raisedAt" TIMESTAMPTZ(3) NOT NULL,
    "clearedAt" TIMESTAMPTZ(3),
    "acknowledgedAt" TIMESTAMPTZ(3),
    "acknowledgedBy" TEXT,
    "announcedAt" TIMESTAMPTZ(3),
    "announcedSeverity" "Severity",

    CONSTRAINT "Alert_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AlertDelivery" (
    "id" SERIAL NOT NULL,
    "alertId" INTEGER NOT NULL,
    "channel" TEXT NOT NULL,
    "event" "AlertEvent" NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "dueAt" TIMESTAMPTZ(3),
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "deliveredAt" TIMESTAMPTZ(3),
    "error" TEXT,

    CONSTRAINT "AlertDelivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Lease" (
    "name" TEXT NOT NULL,
    "holder" TEXT,
    "fence" INTEGER NOT NULL,
    "renewedAt" TIMESTAMPTZ(3) NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Lease_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Pace" (
    "key" TEXT NOT NULL,
    "reservedAt" TIMESTAMPTZ(3) NOT NULL,
    "nextAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Pace_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "DemandSample" (
    "widthSeconds" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "ticks" INTEGER NOT NULL,
    "goodTicks" INTEGER NOT NULL,
    "workersDeadTicks" INTEGER NOT NULL,
    "pendingSum" DOUBLE PRECISION NOT NULL,
    "runningSum" DOUBLE PRECISION NOT NULL,
    "aliveWorkersSum" DOUBLE PRECISION NOT NULL,
    "pendingMax" DOUBLE PRECISION,
    "oldestPendingSeconds" DOUBLE PRECISION,
    "arrivals" DOUBLE PRECISION NOT NULL,
    "runningInstancesSum" DOUBLE PRECISION NOT NULL,
    "startingInstancesSum" DOUBLE PRECISION NOT NULL,
    "dollarsPerHourSum" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "DemandSample_pkey" PRIMARY KEY ("widthSeconds","at")
);

-- CreateTable
CREATE TABLE "Diagnosis" (
    "id" SERIAL NOT NULL,
    "instanceId" INTEGER NOT NULL,
    "requestedBy" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "requestedAt" TIMESTAMPTZ(3) NOT NULL,
    "startedAt" TIMESTAMPTZ(3),
    "finishedAt" TIMESTAMPTZ(3),
    "driver" TEXT,
    "finding" "Finding",
    "cause" TEXT,
    "summary" TEXT,
    "shared" BOOLEAN NOT NULL DEFAULT false,
    "rebootHelps" BOOLEAN NOT NULL DEFAULT false,
    "idle" BOOLEAN,
    "reachable" BOOLEAN,
    "sshError" TEXT,
    "lines" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "explanation" TEXT,
    "measures" JSONB,
    "evidence" JSONB,

    CONSTRAINT "Diagnosis_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Instance" (
    "id" SERIAL NOT NULL,
    "vastId" INTEGER,
    "label" TEXT,
    "managed" BOOLEAN NOT NULL,
    "state" "InstanceState" NOT NULL,
    "stateSince" TIMESTAMPTZ(3) NOT NULL,
    "rentedAt" TIMESTAMPTZ(3) NOT NULL,
    "rentedBy" TEXT,
    "heldBy" TEXT,
    "image" TEXT,
    "trialDollars" DOUBLE PRECISION,
    "offerId" INTEGER,
    "hostId" INTEGER,
    "gpuName" TEXT,
    "gpuCount" INTEGER,
    "ramGb" DOUBLE PRECISION,
    "cpuCores" DOUBLE PRECISION,
    "location" TEXT,
    "dollarsPerHour" DOUBLE PRECISION NOT NULL,
    "diskDollarsPerHour" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "downloadDollars" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "contractEndsAt" TIMESTAMPTZ(3),
    "createSentAt" TIMESTAMPTZ(3),
    "listedAt" TIMESTAMPTZ(3),
    "missingSince" TIMESTAMPTZ(3),
    "vastStatus" TEXT,
    "vastStatusSince" TIMESTAMPTZ(3),
    "intendedStatus" TEXT,
    "statusMessage" TEXT,
    "bootedAt" TIMESTAMPTZ(3) NOT NULL,
    "progressAt" TIMESTAMPTZ(3) NOT NULL,
    "progress" DOUBLE PRECISION,
    "firstReadyAt" TIMESTAMPTZ(3),
    "readyAt" TIMESTAMPTZ(3),
    "startOutcome" "StartOutcome",
    "workerUuid" TEXT,
    "runnerId" INTEGER,
    "minJobsPerHour" DOUBLE PRECISION,
    "benchmarkJobsPerHour" DOUBLE PRECISION,
    "sshHostKey" TEXT,
    "pinnedWorkerId" TEXT,
    "workerId" TEXT,
    "workerAlive" BOOLEAN,
    "workerSeenAt" TIMESTAMPTZ(3),
    "jobsHeld" INTEGER,
    "completedLast15m" INTEGER,
    "failedLast15m" INTEGER,
    "cordoned" BOOLEAN NOT NULL DEFAULT false,
    "failureStreak" INTEGER NOT NULL DEFAULT 0,
    "idleSeconds" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "busySeconds" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "jobsCompleted" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "jobsTallied" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "talliedAt" TIMESTAMPTZ(3),
    "drainActionId" INTEGER,
    "drainHoldsAt" TIMESTAMPTZ(3),
    "cordonedByUs" BOOLEAN NOT NULL DEFAULT false,
    "emptyReadings" INTEGER NOT NULL DEFAULT 0,
    "stoppedByUs" BOOLEAN NOT NULL DEFAULT false,
    "rebootedAt" TIMESTAMPTZ(3),
    "revivedAt" TIMESTAMPTZ(3),
    "billedUntil" TIMESTAMPTZ(3) NOT NULL,
    "dollarsSpent" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "goneAt" TIMESTAMPTZ(3),
    "goneReason" TEXT,
    "failed" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "Instance_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "StateChange" (
    "id" SERIAL NOT NULL,
    "instanceId" INTEGER NOT NULL,
    "state" "InstanceState" NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "StateChange_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Spend" (
    "day" TEXT NOT NULL,
    "instanceId" INTEGER NOT NULL,
    "working" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "idle" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "starting" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "stopped" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "downloads" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "jobs" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "Spend_pkey" PRIMARY KEY ("day","instanceId")
);

-- CreateTable
CREATE TABLE "Ban" (
    "hostId" INTEGER NOT NULL,
    "reason" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Ban_pkey" PRIMARY KEY ("hostId")
);

-- CreateTable
CREATE TABLE "Installation" (
    "id" INTEGER NOT NULL DEFAULT 1,
    "tag" TEXT NOT NULL,
    "secret" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Installation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Setting" (
    "key" TEXT NOT NULL,
    "value" JSONB NOT NULL,

    CONSTRAINT "Setting_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "SettingChange" (
    "id" SERIAL NOT NULL,
    "key" TEXT NOT NULL,
    "before" JSONB NOT NULL,
    "after" JSONB NOT NULL,
    "actor" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "SettingChange_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Fact" (
    "key" TEXT NOT NULL,
    "value" JSONB NOT NULL,

    CONSTRAINT "Fact_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Registration" (
    "id" SERIAL NOT NULL,
    "instanceId" INTEGER NOT NULL,
    "withToken" BOOLEAN NOT NULL,

    CONSTRAINT "Registration_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LogChunk" (
    "id" BIGSERIAL NOT NULL,
    "instanceId" INTEGER NOT NULL,
    "source" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "bytes" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "LogChunk_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Token_name_key" ON "Token"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Token_hash_key" ON "Token"("hash");

-- CreateIndex
CREATE INDEX "Action_status_dueAt_idx" ON "Action"("status", "dueAt");

-- CreateIndex
CREATE INDEX "Action_instanceId_idx" ON "Action"("instanceId");

-- CreateIndex
CREATE INDEX "Action_vastId_idx" ON "Action"("vastId");

-- CreateIndex
CREATE INDEX "Action_runId_idx" ON "Action"("runId");

-- CreateIndex
CREATE INDEX "Action_fingerprint_updatedAt_idx" ON "Action"("fingerprint", "updatedAt");

-- CreateIndex
CREATE INDEX "Action_updatedAt_idx" ON "Action"("updatedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Trigger_openKey_key" ON "Trigger"("openKey");

-- CreateIndex
CREATE INDEX "Trigger_runId_dueAt_idx" ON "Trigger"("runId", "dueAt");

-- CreateIndex
CREATE INDEX "Trigger_key_raisedAt_idx" ON "Trigger"("key", "raisedAt");

-- CreateIndex
CREATE INDEX "AgentRun_status_id_idx" ON "AgentRun"("status", "id");

-- CreateIndex
CREATE INDEX "AgentRun_inContext_idx" ON "AgentRun"("inContext");

-- CreateIndex
CREATE UNIQUE INDEX "Alert_openKey_key" ON "Alert"("openKey");

-- CreateIndex
CREATE INDEX "Alert_clearedAt_idx" ON "Alert"("clearedAt");

-- CreateIndex
CREATE INDEX "AlertDelivery_alertId_idx" ON "AlertDelivery"("alertId");

-- CreateIndex
CREATE INDEX "AlertDelivery_dueAt_idx" ON "AlertDelivery"("dueAt");

-- CreateIndex
CREATE INDEX "Diagnosis_instanceId_id_idx" ON "Diagnosis"("instanceId", "id");

-- CreateIndex
CREATE INDEX "Diagnosis_finishedAt_idx" ON "Diagnosis"("finishedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Instance_vastId_key" ON "Instance"("vastId");

-- CreateIndex
CREATE UNIQUE INDEX "Instance_workerUuid_key" ON "Instance"("workerUuid");

-- CreateIndex
CREATE INDEX "Instance_state_idx" ON "Instance"("state");

-- CreateIndex
CREATE INDEX "Instance_label_idx" ON "Instance"("label");

-- CreateIndex
CREATE INDEX "Instance_hostId_idx" ON "Instance"("hostId");

-- CreateIndex
CREATE INDEX "Instance_goneAt_idx" ON "Instance"("goneAt");

-- CreateIndex
CREATE INDEX "StateChange_instanceId_idx" ON "StateChange"("instanceId");

-- CreateIndex
CREATE INDEX "Spend_instanceId_idx" ON "Spend"("instanceId");

-- CreateIndex
CREATE UNIQUE INDEX "Registration_instanceId_key" ON "Registration"("instanceId");

-- CreateIndex
CREATE INDEX "LogChunk_instanceId_id_idx" ON "LogChunk"("instanceId", "id");

-- CreateIndex
CREATE INDEX "LogChunk_at_idx" ON "LogChunk"("at");

-- AddForeignKey
ALTER TABLE "AlertDelivery" ADD CONSTRAINT "AlertDelivery_alertId_fkey" FOREIGN KEY ("alertId") REFERENCES "Alert"("id") ON DELETE CASCADE ON UPDATE CASCADE;
