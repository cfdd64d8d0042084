-- AlterTable
ALTER TABLE "Action" ADD COLUMN     "unsent" JSONB;

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "firstDollarsPerHour" DOUBLE PRECISION;
