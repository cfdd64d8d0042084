-- CreateEnum
CREATE TYPE "Blame" AS ENUM ('machine', 'shared');

-- AlterTable
ALTER TABLE "Action" ADD COLUMN     "unsent" JSONB;

-- AlterTable
ALTER TABLE "DemandSample" ALTER COLUMN "runningSum" DROP NOT NULL;

-- AlterTable
ALTER TABLE "Diagnosis" ADD COLUMN     "suspicion" TEXT;

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "blame" "Blame",
ADD COLUMN     "contactAt" TIMESTAMPTZ(3),
ADD COLUMN     "diedAt" TIMESTAMPTZ(3),
ADD COLUMN     "failingSince" TIMESTAMPTZ(3),
ADD COLUMN     "firstDollarsPerHour" DOUBLE PRECISION,
ADD COLUMN     "gpuIdleSince" TIMESTAMPTZ(3),
ADD COLUMN     "gpuSeenAt" TIMESTAMPTZ(3),
ADD COLUMN     "sshAddresses" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "succeededAt" TIMESTAMPTZ(3),
ADD COLUMN     "supervised" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "supervisorReport" JSONB,
ADD COLUMN     "tunnelDownSince" TIMESTAMPTZ(3),
ADD COLUMN     "tunnelError" TEXT,
ADD COLUMN     "unattendedMinutes" DOUBLE PRECISION,
ADD COLUMN     "workerEndedAt" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "EndedSession" (
    "signature" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "EndedSession_pkey" PRIMARY KEY ("signature")
);

-- The first release knew the one suspicion that changes how a finding is read only by its sentence.
UPDATE "Diagnosis" SET "suspicion" = 'silent' WHERE "reason" = 'The queue no longer hears from it.';
