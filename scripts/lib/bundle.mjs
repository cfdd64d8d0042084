import { ROOT } from "./run.mjs";

/** @type {import("esbuild").BuildOptions} */
export const BUNDLE_OPTIONS = {
  absWorkingDir: ROOT,
  entryPoints: ["cli/main.ts", "cli/threads/*.ts"],
  outbase: "cli",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  // A command loads only the chunks that it needs.
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
  // Source maps are used only with `node --enable-source-maps`, since libraries' maps take some 30 MB.
  sourcemap: true,
  sourcesContent: false,
  logLevel: "warning",
};
