import { expect, it } from "vitest";
import { parseCurioUrl } from "./address";

it.each([
  ["postgres://u:p@a,b,c:6000/db", ["a:6000", "b:6000", "c:6000"]],
  ["postgres://u:p@a:1,b:2/db", ["a:1", "b:2"]],
  [" postgresql://u:p@a, b/db ", ["a:5433", "b:5433"]],
  ["postgres://u:p@ss@[::1]:5432,10.0.0.2:5433/db", ["[::1]:5432", "10.0.0.2:5433"]],
])("finds the hosts of %s", (url, names) => {
  expect(parseCurioUrl(url).hosts.map((host) => host.name)).toEqual(names);
});

it("gives every host the credentials and options, and Curio's database by default", () => {
  expect(parseCurioUrl("postgres://u:p@a,b?sslmode=disable").hosts[1].connectionString).toBe(
    "postgres://u:p@b:5433/yugabyte?sslmode=disable",
  );
});

it.each([
  ["", "curio"],
  ["?search_path=other", "other"],
  ["?schema=other", "other"],
  ["?options=-c%20search_path%3Dother", "other"],
])("finds the schema in %j", (query, schema) => {
  expect(parseCurioUrl(`postgres://a/db${query}`).schema).toBe(schema);
});

it.each([
  "",
  "a:5433",
  "http://a/db",
  "postgres://a,,b/db",
  "postgres://a:99999/db",
  "postgres://u:hun/ter2@a/db",
])("refuses %j, without repeating it", (url) => {
  expect(() => parseCurioUrl(url)).toThrow(/^expected postgres:\/\/USER:PASSWORD@HOST1[^@]*$/);
});
