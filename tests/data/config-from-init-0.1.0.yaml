# yaml-language-server: $schema=https://raw.githubusercontent.com/sealmark/action/v0/schemas/config.schema.json
# Keys and placeholders: https://github.com/sealmark/action/blob/v0/docs/configuration.md
schema_version: 1
servers:
  notes:
    command: node
    args:
    - dist/index.js
    - '{sandbox}'
    - --api-key
    - ${NOTES_API_KEY:-dummy}
    env:
      NOTES_TOKEN: ${NOTES_TOKEN:-dummy}
      DATABASE_URL: '{dsn}'
  api:
    url: https://mcp.invalid/mcp
    headers:
      Authorization: Bearer ${API_TOKEN}
