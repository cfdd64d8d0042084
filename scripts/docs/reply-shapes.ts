import type { JsonSchema } from "@/server/api/procedures";
import { code, describeType } from "./markdown";

/** Objects with fewer keys are written out each time, as that is shorter than referring to them. */
const MIN_SHARED_KEYS = 5;

export interface Shape {
  /** Such as `{runs: [{id, status}]}`. Empty for a plain value. */
  outline: string;
  /** A line for each field whose name does not say it all. */
  notes: string[];
}

/** Describes replies, each object once: a later reply that holds it points to the first. */
export class ReplyShapes {
  private readonly places = new Map<string, string>();

  describe(schema: JsonSchema | boolean | undefined, route: string, path = ""): Shape {
    const field = withoutNull(schema);
    const inner = this.contents(field, route, path);
    const meaning = [field.enum && describeType(schema), field.description].filter(Boolean).join(". ");
    const notes = path && meaning ? [`- ${code(path)}: ${meaning}`] : [];
    return { outline: inner.outline, notes: [...notes, ...inner.notes] };
  }

  private contents({ type, items, properties }: JsonSchema, route: string, path: string): Shape {
    if (type === "array") {
      const item = this.contents(withoutNull(items as JsonSchema), route, path);
      return { ...item, outline: `[${item.outline}]` };
    }
    if (!properties) return { outline: type === "object" ? "{}" : "", notes: [] };

    const identity = JSON.stringify(properties);
    const place = this.places.get(identity);
    if (place) return { outline: "{…}", notes: [`- ${path ? code(path) : "The fields"}: as ${place}`] };
    if (Object.keys(properties).length >= MIN_SHARED_KEYS) {
      this.places.set(identity, `${path ? `${code(path)} ` : ""}in ${route}`);
    }
    const fields = Object.entries(properties).map(([key, child]) => {
      const { outline, notes } = this.describe(child, route, path ? `${path}.${key}` : key);
      return { outline: outline ? `${key}: ${outline}` : key, notes };
    });
    return {
      outline: `{${fields.map(({ outline }) => outline).join(", ")}}`,
      notes: fields.flatMap(({ notes }) => notes),
    };
  }
}

function withoutNull(schema: JsonSchema | boolean | undefined): JsonSchema {
  if (typeof schema !== "object") return {};
  return { ...schema.anyOf?.find((option) => option.type !== "null"), ...schema };
}
