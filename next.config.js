/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // `npm test` checks the types, with the same tsconfig.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  // The default is the nearest folder above with a lockfile, which may be somebody's home.
  turbopack: { root: import.meta.dirname },
  outputFileTracingRoot: import.meta.dirname,
  allowedDevOrigins: ["127.0.0.1"],
};
