import { type AlertInput, cleanedAlert } from "./raise";
import { type AlertContext, configuredChannels, send } from "./send";

/** Tries each channel once without using the database, for when the database has failed. Never throws. */
export async function pageDirectly(
  ctx: AlertContext,
  input: AlertInput,
  event: "raised" | "cleared",
): Promise<void> {
  const now = ctx.clock.now();
  const { path, ...fields } = cleanedAlert(ctx, input);
  const alert = {
    ...fields,
    id: null,
    key: input.key,
    raisedAt: now,
    clearedAt: event === "cleared" ? now : null,
  };
  const message = { id: `${ctx.installation.tag}-${now.getTime()}-${event}`, event, alert, path };
  await Promise.all(
    configuredChannels(ctx).map(async (channel) => {
      const failure = await send(ctx, channel, message);
      if (failure) ctx.log.warn({ channel, error: failure.message }, "an alert was not delivered");
    }),
  );
}
