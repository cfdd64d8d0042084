-- AlterEnum
ALTER TYPE "AlertEvent" ADD VALUE 'acknowledged';
