import { z } from "zod";
import { setting } from "../define";

export const alerts = {
  low_credit_hours: setting(
    z.number().min(0),
    12,
    "Alert when the vast.ai credit covers fewer hours than this at the present rate.",
  ),
  alert_repeat_minutes: setting(
    z.number().positive().max(1_440),
    30,
    "How often a critical alert is sent again until someone acknowledges it.",
  ),
};
