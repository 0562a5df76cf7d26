const STATED = {
  public: `GET /healthz, GET /readyz, GET /api/config, GET /api/install/status, POST /api/install/bootstrap,
    POST /api/auth/login, GET /version, GET /connection-info, GET /health/live, GET /health/ready,
    GET /api/push/public-key, POST /api/push/answer`,
  any: `GET /api/auth/check, GET /api/status, GET /api/events, GET /api/sessions, POST /api/auth/logout,
    GET /api/auth/tokens, DELETE /api/auth/tokens/{id}, GET /api/vogt/*, POST /api/mcp, POST /api/client-log,
    GET /api/push/list`,
  "any person": "POST /api/auth/password, POST /api/auth/tokens",
  sessions: `POST /api/sessions, GET /api/sessions/sweep, GET /api/sessions/changes, GET /api/sessions/wait-any,
    GET /api/sessions/{id}, PATCH /api/sessions/{id}, DELETE /api/sessions/{id}, GET /api/sessions/{id}/screen,
    GET /api/sessions/{id}/wait, POST /api/sessions/{id}/input, POST /api/sessions/{id}/kill,
    GET /api/sessions/{id}/attach, GET /api/links, DELETE /api/links/{id},
    POST /api/sessions/{id}/answer, POST /api/sessions/{id}/blocked, POST /api/sessions/{id}/role,
    POST /api/sessions/{id}/work-item, POST /api/sessions/{id}/conversation, GET /api/sessions/{id}/replies,
    GET /api/sessions/{id}/economics,
    GET /api/sessions/{id}/explain, POST /api/sessions/{id}/hibernate, POST /api/sessions/{id}/wake, POST /api/sessions/{id}/keep-awake,
    POST /api/sessions/{id}/autopilot, GET /api/inbox, POST /api/inbox/{id}/answer`,
  "sessions person": "POST /api/sessions/{id}/budget, POST /api/sessions/{id}/links",
  "push-write": `POST /api/push/subscribe, POST /api/push/update, POST /api/push/unsubscribe, POST /api/push/test,
    POST /api/push/flush-digests`,
  "vogt-write": "POST /api/vogt/*",
  admin: "GET /api/auth/users, GET /api/audit",
  "admin person": "POST /api/auth/users, PATCH /api/auth/users/{id}, DELETE /api/auth/users/{id}",
  broker: `GET /api/agent-auth/check, POST /api/agent-auth/launch-report, POST /api/agent-auth/conversation, POST /api/agent-auth/hook,
    POST /api/agent-auth/policy-check`,
  link: "GET /api/view",
};

/** Who may call each route, stated apart from the code. A route that is not here fails test/access.test.ts. */
export const ROUTES = Object.fromEntries(
  Object.entries(STATED).flatMap(([access, routes]) => routes.split(/,\s+/).map((route) => [route, access])),
);
