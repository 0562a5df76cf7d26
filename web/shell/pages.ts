import { type IconNode, ScrollText, Settings, SquareTerminal } from "lucide";
import type { Component } from "solid-js";
import { AuditPage } from "../audit/audit-page.tsx";
import type { Need } from "../engine/engine.ts";
import { SessionsPage } from "../sessions/sessions-page.tsx";
import { SettingsPage } from "../settings/settings-page.tsx";
import { FirstRunPage } from "../sign-in/first-run.tsx";
import { TerminalPage } from "../terminal/terminal-page.tsx";

export type PageEntry = {
  path: string;
  component: Component;
  /** Lists the page in the navigation. A page without it fills a phone's screen, and offers its own way back. */
  nav?: { label: string; icon: IconNode; needs?: Need };
};

/** Every page, in navigation order. The routes, the sidebar and the phone's tabs all come from here. */
export const PAGES: PageEntry[] = [
  { path: "/", component: SessionsPage, nav: { label: "Sessions", icon: SquareTerminal } },
  // Not lazy: its code could not be fetched while the engine is away, or after an upgrade.
  { path: "/t/:id", component: TerminalPage },
  { path: "/settings", component: SettingsPage, nav: { label: "Settings", icon: Settings } },
  { path: "/settings/:section", component: SettingsPage },
  { path: "/audit", component: AuditPage, nav: { label: "Audit", icon: ScrollText, needs: "admin" } },
  { path: "/setup", component: FirstRunPage },
];
