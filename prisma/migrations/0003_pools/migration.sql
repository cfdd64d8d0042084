-- AlterTable
ALTER TABLE "Action" ADD COLUMN     "pool" TEXT NOT NULL DEFAULT 'default';

-- AlterTable
ALTER TABLE "Alert" ADD COLUMN     "pool" TEXT;

-- AlterTable
ALTER TABLE "DemandSample" DROP CONSTRAINT "DemandSample_pkey",
ADD COLUMN     "pool" TEXT NOT NULL DEFAULT 'default',
ADD CONSTRAINT "DemandSample_pkey" PRIMARY KEY ("widthSeconds", "at", "pool");

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "bidDollarsPerHour" DOUBLE PRECISION,
ADD COLUMN     "launchDigest" TEXT,
ADD COLUMN     "onDemandDollarsPerHour" DOUBLE PRECISION,
ADD COLUMN     "outbidAt" TIMESTAMPTZ(3),
ADD COLUMN     "pool" TEXT NOT NULL DEFAULT 'default';

-- AlterTable
ALTER TABLE "SettingChange" ADD COLUMN     "pool" TEXT NOT NULL DEFAULT 'default';

-- AlterTable
ALTER TABLE "Spend" ADD COLUMN     "pool" TEXT NOT NULL DEFAULT 'default';

-- CreateTable
CREATE TABLE "Pool" (
    "name" TEXT NOT NULL,
    "overrides" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "deletingAt" TIMESTAMPTZ(3),
    "deletedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Pool_pkey" PRIMARY KEY ("name")
);
