type Close = () => unknown;

/** Closes what was opened, last first, whether start-up finished or failed half way. */
export class Closers {
  private readonly pending: Close[] = [];

  add(close: Close): void {
    this.pending.push(close);
  }

  /** Closes everything even if some steps fail, and then throws the first failure. */
  async closeAll(): Promise<void> {
    const failures: unknown[] = [];
    for (let close = this.pending.pop(); close; close = this.pending.pop()) {
      try {
        await close();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}
