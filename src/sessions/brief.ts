/** The brief of an agent that is given only a task. */
export function briefOf(task: string): string {
  const whenStuck = "If you cannot go on without a person, call the session_report_blocked tool and stop.";
  return `${whenStuck}\n\n## Task\n\n${task.trim()}\n`;
}
