-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "supervisorReport" JSONB;
