# Every key of release 0.1.0. Never edit it: later releases must read it as it is.
schema_version: 1
servers:
  api:
    command: python
    args: [-m, app, --port, "{free_port}", 8080]
    env: { KEY: "${FROM_ENV}", DEBUG: true }
    cwd: src
    files: [{ path: notes/a.txt, content: "{dsn}" }]
    url: http://127.0.0.1:{free_port}/mcp
    headers: { Authorization: Bearer typed-token }
    source: .
    rootless: true
    packs: fs
tools:
  include: ["read_*", "admin_*"]
  exclude: admin_?
  overrides: { fetch: { class: url, params: { url: target }, risk: HIGH } }
sql_tools: [{ tool: ask, arg: text, args: { limit: 5 } }]
checks: { mine: { severity: advisory } }
sandbox: { enabled: true, keep_env: [LANG], allow_write: [cache], allow_connect: ["[::1]:6379"] }
probes:
  - tool: save
    args: { path: {sandbox}, size: 1.5, zip: 010, quoted: "7", list: [true, null, "{token}"] }
    check: { id: mine, label: Saves, critical: true }
    expect: { is_error: false, text: { matches: '^{sandbox}/a{2} \p{greek} \{token\} {canary_content}' }, files: { unchanged: true, created: a } }
accept: [{ check: mine, tool: save, reason: by design, until: 2030-01-31 }]
timeout_probe_sec: 2.5
