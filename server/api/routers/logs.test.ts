import { expect, it } from "vitest";
import { systemClock } from "@/server/core/clock";
import { storeLog } from "@/server/instances/logs";
import { testApi } from "@/test/api";
import { readyFleet } from "@/test/fleet";

it("gives the lines since a time, and follows a log, each line once, until its instance is gone", async () => {
  const { h, fleet } = await readyFleet(1);
  const [{ id, vastId }] = fleet;
  const { rest } = testApi({ ...h.ctx, clock: systemClock });
  const logs = (query: string) => rest("GET", `/api/instances/${vastId}/logs?source=app&${query}`);
  await storeLog(h.ctx, id, "app", "old");
  const since = h.ctx.clock.now().toISOString();
  await h.run(1);
  await storeLog(h.ctx, id, "app", "first\nsecond");
  expect((await (await logs(`since=${since}`)).json()).lines).toMatchObject([
    { text: "first" },
    { text: "second" },
  ]);
  expect((await logs("since=yesterday")).status).toBe(400);

  const followed = [];
  for await (const text of (await logs("follow=true&limit=1")).body.pipeThrough(new TextDecoderStream())) {
    followed.push(
      ...text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).text),
    );
    // These arrive in the same millisecond as the last line, and are more than the limit.
    if (followed.length === 1) await storeLog(h.ctx, id, "app", "third\nfourth");
    else await h.ctx.db.instance.update({ where: { id }, data: { state: "gone" } });
  }
  expect(followed).toEqual(["second", "third", "fourth"]);
});
