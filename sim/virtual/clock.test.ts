import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { VirtualClock } from "./clock";

describe("the virtual clock", () => {
  it("lets concurrent sleeps overlap, and ends them in order", async () => {
    const clock = new VirtualClock(new Date(0));
    const woken: number[] = [];
    await Promise.all(
      [3_000, 1_000, 2_000].map((ms) => clock.sleep(ms).then(() => woken.push(clock.now().getTime()))),
    );
    expect(woken).toEqual([1_000, 2_000, 3_000]);
  });

  it("stands still during work, and forgets a sleep that is aborted", async () => {
    const clock = new VirtualClock(new Date(0));
    const cancel = new AbortController();
    const timeout = clock.sleep(30_000, cancel.signal).catch(() => "aborted");
    await clock.during(() => delay(20));
    cancel.abort();
    await clock.sleep(5);
    expect([await timeout, clock.now().getTime()]).toEqual(["aborted", 5]);
  });
});
