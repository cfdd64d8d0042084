/** First in, first out, with a record of how long each job waited. */
export class JobQueue {
  waiting = 0;
  private readonly left: number[];
  private readonly jobsByWait: number[] = [];
  /** No job from before this minute waits. */
  private head = 0;

  constructor(arrivals: readonly number[]) {
    this.left = [...arrivals];
  }

  admit(minute: number): void {
    this.waiting += this.left[minute] ?? 0;
  }

  /** Starts the oldest `jobs`, which must be waiting. */
  start(jobs: number, minute: number): void {
    this.waiting -= jobs;
    for (let toStart = jobs; toStart > 0; ) {
      const wait = minute - this.oldestMinute();
      const taken = Math.min(toStart, this.left[this.head] ?? 0);
      this.left[this.head] = (this.left[this.head] ?? 0) - taken;
      while (this.jobsByWait.length <= wait) this.jobsByWait.push(0);
      this.jobsByWait[wait] = (this.jobsByWait[wait] ?? 0) + taken;
      toStart -= taken;
    }
  }

  /** A job that was cut off in this minute goes back to the front. Its second wait is recorded too. */
  putBack(minute: number): void {
    this.head = this.waiting > 0 ? this.oldestMinute() : minute;
    this.left[this.head] = (this.left[this.head] ?? 0) + 1;
    this.waiting += 1;
  }

  /** When the oldest job arrived. Only for a queue that is not empty. */
  oldestMinute(): number {
    while (this.left[this.head] === 0) this.head += 1;
    return this.head;
  }

  /** The least wait within which this share of the jobs started. */
  waitPercentile(share: number): number {
    let wanted = Math.ceil(share * this.jobsByWait.reduce((total, jobs) => total + jobs, 0));
    const wait = this.jobsByWait.findIndex((jobs) => {
      wanted -= jobs;
      return wanted <= 0;
    });
    return Math.max(0, wait);
  }
}
