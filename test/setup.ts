import { afterAll } from "vitest";
import { optimiseWasmSparingly } from "@/server/db/wasm";
import { closeTestDatabase } from "./database";

optimiseWasmSparingly();

// Files share a process, for its loaded modules, but never a database.
afterAll(closeTestDatabase);
