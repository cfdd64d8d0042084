import { expect, it } from "vitest";
import { parseTunnels } from "./tunnels";

const redis = { rentalPort: 6379, host: "10.0.0.5", port: 6379 };
const database = { rentalPort: 15432, host: "db_1.internal", port: 5432 };

it.for([
  ["", []],
  ["6379:10.0.0.5:6379,15432:db_1.internal:5432", [redis, database]],
  [" 6379 : 10.0.0.5 : 6379 ,\r\n\t15432:DB_1.internal:5432, ", [redis, database]],
  ["-R 6379:10.0.0.5:6379 -R 127.0.0.1:15432:db_1.internal:5432", [redis, database]],
  ["6379:10.0.0.5:6379,6379:10.0.0.5:6379", [redis]],
  [
    "1:[fd00::5]:2,3:::1:4",
    [
      { rentalPort: 1, host: "fd00::5", port: 2 },
      { rentalPort: 3, host: "::1", port: 4 },
    ],
  ],
] as const)("reads %j", ([text, tunnels]) => {
  expect(parseTunnels(text, [])).toEqual(tunnels);
});

it.for([
  ["6379", "entry 1 must be PORT:HOST:PORT"],
  ["1:a:1,redis:6379", "entry 2 must be PORT:HOST:PORT"],
  ["0.0.0.0:6379:redis:6379", "entry 1 must be PORT:HOST:PORT"],
  ["6379:redis://user:hunter2@redis:6379", "must have only a host name or an IP address"],
  ["0:redis:6379", "not between 1 and 65535"],
  ["6379:redis:65536", "not between 1 and 65535"],
  ["1:a:1,1:b:1", "entry 2 leads port 1 to a second address"],
  ["11235:a:1", "port 11235, which Fleetwarden needs"],
  [Array.from({ length: 101 }, (_, index) => `${index + 1}:a:1`).join(), "entry 101 is past the limit"],
])("refuses %j", ([text, message]) => {
  expect(() => parseTunnels(text, [11_235])).toThrow(message);
  expect(() => parseTunnels(text, [11_235])).not.toThrow("hunter2");
});
