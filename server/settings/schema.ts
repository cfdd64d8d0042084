import { agent } from "./groups/agent";
import { alerts } from "./groups/alerts";
import { caps } from "./groups/caps";
import { control } from "./groups/control";
import { demand } from "./groups/demand";
import { diagnosis } from "./groups/diagnosis";
import { planning } from "./groups/planning";
import { rental } from "./groups/rental";
import { worker } from "./groups/worker";

/** The settings, by the heading under which the console and the manual list them. */
export const SETTING_GROUPS = {
  Control: control,
  Caps: caps,
  Rentals: rental,
  Workers: worker,
  Planning: planning,
  Demand: demand,
  Agent: agent,
  Diagnosis: diagnosis,
  Alerts: alerts,
};

export const SETTINGS = {
  ...control,
  ...caps,
  ...rental,
  ...worker,
  ...planning,
  ...demand,
  ...agent,
  ...diagnosis,
  ...alerts,
};

export type SettingKey = keyof typeof SETTINGS;
export type Settings = { [Key in SettingKey]: (typeof SETTINGS)[Key]["default"] };

export const DEFAULT_SETTINGS = Object.fromEntries(
  Object.entries(SETTINGS).map(([key, definition]) => [key, definition.default]),
) as Settings;
