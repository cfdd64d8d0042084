-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "sshAddresses" JSONB NOT NULL DEFAULT '[]';
