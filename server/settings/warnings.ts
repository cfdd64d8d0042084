import type { SettingKey, Settings } from "./schema";

/** Values that are allowed, but that together would waste money or miss the target. */
export function settingWarnings(settings: Settings): Partial<Record<SettingKey, string>> {
  const { startup_minutes: startup, max_unattended_minutes: unattended } = settings;
  const belowStartup = `is below \`startup_minutes\` (${startup})`;
  return {
    ...(settings.max_startup_minutes < startup && {
      max_startup_minutes: `\`max_startup_minutes\` ${belowStartup}, so sound machines would be given up while they start.`,
    }),
    ...(settings.wait_target_minutes < startup &&
      settings.min_instances === 0 && {
        wait_target_minutes: `\`wait_target_minutes\` ${belowStartup}, so work that finds no machine will be late. \`min_instances\` keeps one ready.`,
      }),
    ...(unattended !== null &&
      unattended * 60 <= settings.tick_seconds && {
        max_unattended_minutes:
          "`max_unattended_minutes` is no longer than a tick, so machines may destroy themselves while Fleetwarden runs.",
      }),
  };
}
