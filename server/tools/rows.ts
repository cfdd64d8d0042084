/** Rows under one header, which takes far fewer tokens than repeating each key. */
export function asRows<Row>(rows: readonly Row[], columns: Record<string, (row: Row) => unknown>): string {
  if (rows.length === 0) return "None.";
  const cells = rows.map((row) => Object.values(columns).map((cell) => asCell(cell(row))));
  return [Object.keys(columns), ...cells].map((line) => line.join(" | ")).join("\n");
}

function asCell(value: unknown): string {
  if (typeof value === "number") return String(Number(value.toFixed(4)));
  // A stranger's text must not be able to add a column or a row.
  return String(value ?? null).replace(/[\s|]+/g, " ");
}
