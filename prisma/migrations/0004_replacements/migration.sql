-- AlterEnum
ALTER TYPE "TokenRole" ADD VALUE 'mcp';

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "replacesId" INTEGER;
