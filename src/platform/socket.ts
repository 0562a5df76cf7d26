import type { ServerWebSocket } from "bun";
import type { Access } from "./access.ts";

/** Serves one open WebSocket. */
export type SocketHandler = {
  message(message: string | Uint8Array): void;
  /** The socket can take more. */
  drain(): void;
  close(): void;
};

/** A WebSocket route. A browser cannot set headers on one, so its handler takes the bearer from the first frame. */
export type SocketRoute = {
  id: string;
  summary: string;
  path: string;
  access: Access;
  open(socket: ServerWebSocket<unknown>, opening: SocketOpening): SocketHandler;
};

export type SocketOpening = { params: Record<string, string>; requestId: string; queryToken: string | undefined };
