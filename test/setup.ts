import { afterAll } from "vitest";
import { optimiseWasmSparingly } from "@/server/db/wasm";
import { closeTestDatabase } from "./database";

optimiseWasmSparingly();

// Test files share a process, to reuse its loaded modules, so each must close its own database.
afterAll(closeTestDatabase);
