import { logged, type Signature } from "./define";

export const machineRowDeleted: Signature = {
  cause: "machine_row_deleted",
  summary: "Curio has deleted its machine row, and it registers again only when restarted.",
  rebootHelps: true,
  silences: true,
  find: (evidence) =>
    logged(evidence, /(?:Unable to check schedulable status|failed to check node flags).*no rows/),
};
