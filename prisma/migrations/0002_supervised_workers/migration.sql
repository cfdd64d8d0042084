-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "contactAt" TIMESTAMPTZ(3),
ADD COLUMN     "supervised" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "tunnelDownSince" TIMESTAMPTZ(3),
ADD COLUMN     "tunnelError" TEXT,
ADD COLUMN     "unattendedMinutes" DOUBLE PRECISION,
ADD COLUMN     "workerEndedAt" TIMESTAMPTZ(3);
