FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# `npm pack` builds, and picks the files that a release has.
RUN npm pack && mkdir /app && tar -xzf fleetwarden-*.tgz -C /app --strip-components=1

FROM node:22-bookworm-slim
WORKDIR /opt/fleetwarden
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --omit=optional --ignore-scripts && npm cache clean --force
COPY --from=build /app ./
RUN ln -s /opt/fleetwarden/bin/fleetwarden.js /usr/local/bin/fleetwarden \
  && install -d -o node -g node -m 700 /data

ENV FLEETWARDEN_DATA_DIR=/data FLEETWARDEN_HOST=0.0.0.0 FLEETWARDEN_WORKER_HOST=0.0.0.0
USER node
WORKDIR /data
VOLUME /data
EXPOSE 3000 1235
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT ?? 3000}/api/health`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["fleetwarden"]
CMD ["start"]
