-- CreateEnum
CREATE TYPE "Blame" AS ENUM ('machine', 'shared');

-- AlterTable
ALTER TABLE "DemandSample" ALTER COLUMN "runningSum" DROP NOT NULL;

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "blame" "Blame",
ADD COLUMN     "diedAt" TIMESTAMPTZ(3),
ADD COLUMN     "failingSince" TIMESTAMPTZ(3),
ADD COLUMN     "gpuIdleSince" TIMESTAMPTZ(3),
ADD COLUMN     "gpuSeenAt" TIMESTAMPTZ(3),
ADD COLUMN     "succeededAt" TIMESTAMPTZ(3);
