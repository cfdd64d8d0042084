import { Webhook } from "standardwebhooks";
import { expect, it } from "vitest";
import { systemClock } from "@/server/core/clock";
import { testCore } from "@/test/database";
import { startReceiver } from "@/test/receiver";
import { deliverAlerts } from "./deliver";
import { raiseAlert } from "./raise";

const MARKUP = "<!channel> @everyone <@U1> [pay here](https://example.invalid) *now* & `x`";

/** Returns the request that a channel receives for an alert that quotes untrusted text. */
async function post(
  variable,
  { path = "", secret = null, text = MARKUP, mode = "live", publicUrl = "http://127.0.0.1:3000" } = {},
) {
  const server = await startReceiver();
  const ctx = await testCore({ fetch, clock: systemClock, shutdown: new AbortController().signal });
  Object.assign(ctx.config.alerts, { [variable]: server.url + path, webhookSecret: secret });
  Object.assign(ctx.config, { mode, publicUrl });
  ctx.secrets.add("planted-secret");
  const alert = { key: "k", kind: "agent_message", severity: "critical" };
  await raiseAlert(ctx, {
    ...alert,
    title: `${text}\r\nPriority: 1`,
    detail: `# ${text}\u0000 planted-secret ☃`,
  });
  await deliverAlerts(ctx);

  const [request] = server.requests;
  expect(request.body).not.toMatch(/planted-secret|u0000/);
  return { ...request, json: JSON.parse(request.body) };
}

it("gives Slack plain text, and our link as the only markup", async () => {
  const { json } = await post("slackUrl");
  expect(json.text).toMatch("Critical: &lt;!channel&gt; @everyone &lt;@U1&gt;");
  expect(json.blocks.map(({ text }) => [text.type, text.text])).toEqual([
    ["plain_text", `Critical: ${MARKUP} Priority: 1`],
    ["plain_text", `# ${MARKUP} [redacted] ☃`],
    ["mrkdwn", "<http://127.0.0.1:3000/agent|Open Fleetwarden>"],
  ]);
});

it("escapes Discord's markup and allows no mentions", async () => {
  const { json } = await post("discordUrl");
  expect(json.allowed_mentions).toEqual({ parse: [] });
  expect(json.embeds[0].url).toBe("http://127.0.0.1:3000/agent");
  expect(json.embeds[0].description).toBe(
    "\\# \\<!channel\\> \\@everyone \\<\\@U1\\> \\[pay here\\](https\\://example.invalid) \\*now\\* & \\`x\\` \\[redacted\\] ☃",
  );
});

it.each(["http://localhost:3000", "http://fleet", "http://fleet.", "http://[::1]:3000"])(
  "gives Discord a link to %s as text, since it would refuse it as a link",
  async (publicUrl) => {
    const [embed] = (await post("discordUrl", { publicUrl })).json.embeds;
    expect([embed.url, embed.footer.text]).toEqual([undefined, `${publicUrl}/agent`]);
  },
);

it("keeps text out of ntfy's headers", async () => {
  const { json, url, headers } = await post("ntfyUrl", { path: "/ntfy/fleet/?auth=abc", mode: "sandbox" });
  expect(url.pathname + url.search).toBe("/ntfy/?auth=abc");
  expect(json).toMatchObject({
    topic: "fleet",
    priority: 5,
    title: `Sandbox · Critical: ${MARKUP} Priority: 1`,
  });
  expect(JSON.stringify(headers)).not.toMatch(/channel|priority/i);
});

it("stays within each channel's limits", async () => {
  const long = { text: "*界".repeat(5_000), path: "/topic" };
  expect((await post("slackUrl", long)).json.blocks[0].text.text.length).toBeLessThanOrEqual(150);
  expect((await post("discordUrl", long)).json.embeds[0].title.length).toBeLessThanOrEqual(256);
  const { json } = await post("ntfyUrl", { ...long, text: "界".repeat(5_000) });
  expect(Buffer.byteLength(json.message)).toBeLessThan(4_096);
});

it.each([
  [`whsec_${btoa("thirty-two bytes of signing key!")}`, undefined],
  ["any other secret", { format: "raw" }],
  [btoa("thirty-two bytes of signing key!"), undefined],
  [btoa("thirty-two bytes of signing key!"), { format: "raw" }],
  ["5e1f".repeat(16), undefined],
])(
  "signs the webhook so that the Standard Webhooks library accepts it, with the key %j",
  async (secret, options) => {
    const { body, headers } = await post("webhookUrl", { secret });
    const verifier = new Webhook(secret, options);
    expect(verifier.verify(body, headers)).toMatchObject({
      type: "alert.raised",
      data: { kind: "agent_message", severity: "critical", cleared_at: null, mode: "live" },
    });
    expect(() => verifier.verify(body.replace("critical", "warning"), headers)).toThrow();
  },
);
