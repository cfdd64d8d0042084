/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // A page is loaded when it is first asked for, so that a restart is serving sooner.
  experimental: { preloadEntriesOnStart: false },
  // `npm test` checks the types, with the same tsconfig.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  // The default is the nearest folder above with a lockfile, which may be somebody's home.
  turbopack: { root: import.meta.dirname },
  outputFileTracingRoot: import.meta.dirname,
  allowedDevOrigins: ["127.0.0.1"],
};
