import { z } from "zod";
import { setting } from "../define";

export const alerts = {
  low_credit_hours: setting(
    z.number().min(0),
    12,
    "Alert when the vast.ai credit covers fewer hours than this at the present rate.",
  ),
};
