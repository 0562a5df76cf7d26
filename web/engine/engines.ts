import { useLocation, useNavigate } from "@solidjs/router";
import { type Accessor, createContext, createEffect, createMemo, createSignal, mapArray, useContext } from "solid-js";
import { whileMounted } from "../ui/lifetime.ts";
import { ToastContext } from "../ui/toast.tsx";
import { createEngine, type Engine } from "./engine.ts";
import { engineNamedIn, isSharedPage, nameEngineInLink, namingEngine } from "./engine-address.ts";
import { createRegions, type Regions } from "./regions.ts";
import type { Roster } from "./roster.ts";

const CURRENT_KEY = `vogt.current-engine:${location.pathname}`;

export type Engines = {
  roster: Roster;
  /** Those that this browser is signed in to, in the order in which they were added. */
  list: Accessor<Engine[]>;
  /** The one that `EngineContext` holds, unless a part of the page says otherwise. */
  current: Accessor<Engine>;
  /** The current engine is signed out or unknown, and the address, which was about it, has yet to change. */
  adrift: Accessor<boolean>;
  /** Whether anything needs to say which machine it is on. */
  several: Accessor<boolean>;
  /** Those whose screens and questions the credential may see. */
  watched: Accessor<Engine[]>;
  /** Absent until that engine's list of sessions has arrived. */
  ownerOf(sessionId: string): Engine | undefined;
  /** Makes an engine the current one, and goes to `route`, or else to its side of the page that is open. */
  select(engine: Engine, route?: string): void;
  regions: Regions;
};

export const EnginesContext = createContext<Engines>();

/** For a tab that has yet to show anything. */
export function startOn(engineHref: string): void {
  sessionStorage.setItem(CURRENT_KEY, engineHref);
}

/** Follows every engine that is signed in, of which there must be one. Each tab has a current engine of its own. */
export function createEngines(roster: Roster): Engines {
  const route = useLocation();
  const navigate = useNavigate();
  const toast = useContext(ToastContext);
  const regions = createRegions();
  const list = mapArray(
    () =>
      roster.machines().flatMap((machine) => {
        const client = machine.account.client();
        return client ? { machine, client } : [];
      }),
    (entry) => createEngine(entry().client, entry().machine),
    { keyed: ({ client }) => client },
  );

  // Derived from the address, so that a link in another engine's card never opens its page on the wrong engine.
  const [chosen, choose] = createSignal<string>((before) => {
    const followed = isSharedPage(route.pathname)
      ? undefined
      : (engineNamedIn(route) ?? regions.justUsed()?.machine.url.href);
    return followed ?? before ?? sessionStorage.getItem(CURRENT_KEY) ?? roster.home().url.href;
  });
  const current = createMemo<Engine>(
    (before) => (list().find(({ machine }) => machine.url.href === chosen()) ?? list()[0] ?? before) as Engine,
  );
  const adrift = createMemo(() => current().machine.url.href !== chosen());
  const several = createMemo(() => roster.machines().length > 1);

  function select(engine: Engine, to = sectionOf(route.pathname), replace = false): void {
    regions.forgetUse();
    choose(engine.machine.url.href);
    if (to !== undefined) navigate(to, { replace });
  }

  createEffect(chosen, startOn);
  createEffect(
    () =>
      adrift() && {
        engine: current(),
        to: isSharedPage(route.pathname) ? undefined : "/",
        isKnown: roster.machines().some(({ url }) => url.href === chosen()),
      },
    (rescue) => {
      if (!rescue) return;
      // The Inbox itself tells of an engine that is signed out.
      if (rescue.to && !rescue.isKnown) toast("That page is on an engine that this browser does not have.", "warning");
      select(rescue.engine, rescue.to, true);
    },
  );
  createEffect(
    () =>
      several() &&
      !adrift() &&
      !isSharedPage(route.pathname) &&
      !engineNamedIn(route) &&
      namingEngine(route, current().machine.url),
    // After the router has recorded the address that this replaces.
    (named) => void (named && queueMicrotask(() => navigate(named, { replace: true, scroll: false }))),
  );
  whileMounted((signal) => {
    const name = (event: Event): void =>
      void (several() && nameEngineInLink(event.target, (regions.ownerAt(event) ?? current()).machine.url));
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, name, { capture: true, signal });
  });

  return {
    roster,
    list,
    current,
    adrift,
    several,
    watched: createMemo(() => list().filter((engine) => engine.can("sessions"))),
    ownerOf: (sessionId) => list().find(({ sessions }) => sessions.list.some(({ id }) => id === sessionId)),
    select,
    regions,
  };
}

/** A file, task or chat of one engine means nothing to the next. Nothing, where the address can stay. */
function sectionOf(pathname: string): string | undefined {
  const [, section] = pathname.split("/");
  if (isSharedPage(pathname)) return undefined;
  if (section === "settings") return pathname;
  return section === "usage" || section === "setup" ? "/" : `/${section}`;
}
