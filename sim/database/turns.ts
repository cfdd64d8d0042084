/** Runs pieces of work one at a time, in order. Work that finds no queue runs at once, and costs no promise. */
export class Turns {
  private last: Promise<unknown> | null = null;

  take<T>(work: () => T | Promise<T>): T | Promise<T> {
    const result = this.last ? this.last.then(work) : work();
    if (!(result instanceof Promise)) return result;
    const end = (): void => {
      if (this.last === ended) this.last = null;
    };
    const ended = result.then(end, end);
    this.last = ended;
    return result;
  }
}
