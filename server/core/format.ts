/** "1 machine", "3 machines". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : plural}`;
}

/** Formats a sum to the cent, or to a hundredth of a cent for small sums such as one job's cost. */
export function dollars(amount: number): string {
  const size = Math.abs(amount);
  const digits = size.toFixed(size > 0 && size < 0.1 ? 4 : 2);
  return `${amount < 0 ? "-" : ""}$${digits.replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

/** "40 s", "20 min", "2.5 h". */
export function duration(minutes: number): string {
  if (minutes < 1) return `${Math.round(minutes * 60)} s`;
  if (minutes < 120) return `${Math.round(minutes)} min`;
  return `${Number((minutes / 60).toFixed(1))} h`;
}
