# From the repository's root: docker build --file infra/deploy/Dockerfile --tag tenon .
FROM node:24-bookworm-slim AS build
WORKDIR /tenon
COPY . .
RUN npm ci --ignore-scripts && npm run prepare && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# Bubblewrap confines tool code. Chromium reads documentation that needs JavaScript.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates chromium \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /tenon
COPY --from=build /tenon/package.json ./
COPY --from=build /tenon/node_modules node_modules
COPY --from=build /tenon/dist/browser dist/browser
COPY --from=build /tenon/dist/server dist/server
COPY --from=build /tenon/infra/database/migrations infra/database/migrations
USER node
ENV NODE_ENV=production TENON_HOST=0.0.0.0
EXPOSE 4400
ENTRYPOINT ["node", "dist/server/infra/cli/main.js"]
CMD ["start"]
