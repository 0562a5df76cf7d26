import { type IconNode, SquareTerminal } from "lucide";
import type { Component } from "solid-js";
import type { Engine } from "../engine/engine.ts";
import { SessionsPage } from "../sessions/sessions-page.tsx";
import { FirstRunPage } from "../sign-in/first-run.tsx";
import { TerminalPage } from "../terminal/terminal-page.tsx";

export type PageEntry = {
  path: string;
  component: Component;
  /** Lists the page in the navigation. A page without it fills a phone's screen, and offers its own way back. */
  nav?: { label: string; icon: IconNode; when?: (engine: Engine) => boolean };
};

/** Every page, in navigation order. The routes, the sidebar and the phone's tabs all come from here. */
export const PAGES: PageEntry[] = [
  { path: "/", component: SessionsPage, nav: { label: "Sessions", icon: SquareTerminal } },
  // Not lazy: its code could not be fetched while the engine is away, or after an upgrade.
  { path: "/t/:id", component: TerminalPage },
  { path: "/setup", component: FirstRunPage },
];
