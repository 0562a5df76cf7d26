/** The credentials that a session holds for as long as it runs. */
export type SessionCredentials = {
  /** Gives them as environment variables. */
  issue(sessionId: string, hasOwnToken: boolean): Promise<Record<string, string>>;
  revoke(sessionId: string): void;
  revokeAllBut(isLive: (sessionId: string) => boolean): void;
};
