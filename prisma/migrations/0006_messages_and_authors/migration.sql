-- AlterTable
ALTER TABLE "Action" ADD COLUMN     "author" TEXT;

-- AlterTable
ALTER TABLE "AgentNote" ADD COLUMN     "forgottenAt" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "Trigger" ADD COLUMN     "alone" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "author" TEXT,
ADD COLUMN     "failures" INTEGER NOT NULL DEFAULT 0;
