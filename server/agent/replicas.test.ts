import { setTimeout as delay } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { heldReply, MockModel, openingOf, says, serveModel, verdict } from "@/test/model";
import { describePostgres } from "@/test/postgres";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";

const PATIENCE = { timeout: 90_000, interval: 200 };

describePostgres("the agent in two processes", (server) => {
  it("serves 100 simultaneous triggers one run at a time, loses no message, and outlives a killed run", async () => {
    const { url, db } = await server.createDatabase();
    const model = new MockModel();
    const [world, served] = [await serveWorld(), await serveModel(model)];
    const env = { ...world.env, ...served.env, DATABASE_URL: url };
    const replicas = [new Product({ env }), new Product({ env })] as const;
    onTestFinished(async () => {
      await Promise.all(replicas.map((replica) => replica.remove()));
      served.close();
      await world.close();
    });
    await Promise.all(replicas.map((replica) => replica.start()));
    // Long messages in a small context need many runs, for which the two processes compete.
    await replicas[0].api("PATCH", "/api/settings", { debounce_seconds: 1, context_tokens: 8_000 });
    const waiting = () => db.trigger.count({ where: { runId: null } });

    let talking = 0;
    let mostAtOnce = 0;
    model.otherwise = async () => {
      mostAtOnce = Math.max(mostAtOnce, ++talking);
      await delay(100);
      talking--;
      return says(`Heard. ${verdict()}`);
    };
    const texts = Array.from({ length: 60 }, (_, n) => `Message ${n}.`);
    const replies = await Promise.all([
      ...texts.map((text, n) =>
        replicas[n % 2]?.api("POST", "/api/agent/message", { text: text.padEnd(1_000, " pad") }),
      ),
      ...Array.from({ length: 40 }, (_, n) => replicas[n % 2]?.api("POST", "/api/agent/trigger")),
    ]);
    expect(replies.map((reply) => reply?.status)).toEqual(Array(100).fill(202));
    await expect.poll(waiting, PATIENCE).toBe(0);

    const heard = model.requests
      .filter(({ tools }) => tools)
      .flatMap((request) => openingOf(request).match(/Message \d+\./g) ?? []);
    expect(heard.sort()).toEqual(texts.sort());
    expect(mostAtOnce).toBe(1);
    const runs = await db.agentRun.findMany({ orderBy: { id: "asc" } });
    expect(runs.length).toBeGreaterThan(5);
    expect(runs.filter((run, index) => run.startedAt < (runs[index - 1]?.finishedAt ?? 0))).toEqual([]);

    const hanging = heldReply();
    model.otherwise = (request) => (request.tools && !hanging.asked ? hanging.reply() : says(verdict()));
    await replicas[0].api("POST", "/api/agent/message", { text: "Outlive this." });
    await expect.poll(() => hanging.asked, PATIENCE).toBe(true);
    const { holder } = await db.lease.findUniqueOrThrow({ where: { name: "agent" } });
    const victim = replicas.find(({ pid }) => new RegExp(`\\b${pid}\\b`).test(holder ?? "")) as Product;
    await victim.stop("SIGKILL");

    await expect.poll(waiting, PATIENCE).toBe(0);
    const last = await db.agentRun.findMany({ orderBy: { id: "desc" }, take: 2 });
    expect(last.map(({ status }) => status)).toEqual(["done", "cancelled"]);
    expect(openingOf(model.last)).toContain("Outlive this.");
    expect(model.faults).toEqual([]);
  }, 300_000);
});
