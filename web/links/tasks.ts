export function taskRoute(id: string): string {
  return `/tasks/${encodeURIComponent(id)}`;
}

export function taskPath(id: string): string {
  return `api/agent-tasks/${encodeURIComponent(id)}`;
}
