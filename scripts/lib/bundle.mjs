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
  // For `node --enable-source-maps`. Node would keep every library's maps too, some 30 MB, so it is not the default.
  sourcemap: true,
  sourcesContent: false,
  logLevel: "warning",
};
