-- AlterTable
ALTER TABLE "Diagnosis" ADD COLUMN     "suspicion" TEXT;

-- The one suspicion that changes how a finding is read was known by its sentence until now.
UPDATE "Diagnosis" SET "suspicion" = 'silent' WHERE "reason" = 'The queue no longer hears from it.';
