import { z } from "zod";
import { setting } from "../define";

export const diagnosis = {
  diagnosis_max_age_seconds: setting(
    z.number().positive(),
    600,
    "How old a diagnosis may be and still justify stopping, rebooting or destroying an instance.",
  ),
};
