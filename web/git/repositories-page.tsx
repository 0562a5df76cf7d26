import "./git.css";
import type { JSX } from "@solidjs/web";
import { FolderGit2, GitBranch, Plus } from "lucide";
import { For, Show, useContext } from "solid-js";
import type { Checkout } from "../../src/git/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { Answered, createQuery } from "../engine/query.tsx";
import { SessionDialogsContext } from "../sessions/session-dialogs.tsx";
import { IconButton } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState } from "../ui/states.tsx";
import { changesPath } from "./links.ts";
import { sessionsIn } from "./sessions-in.ts";
import "./repositories-page.css";

export default function RepositoriesPage(): JSX.Element {
  const engine = useContext(EngineContext);
  const dialogs = useContext(SessionDialogsContext);
  const checkouts = createQuery<Checkout[]>(() => "api/git/repositories");
  return (
    <Page title="Git">
      <Answered query={checkouts}>
        {(all) => (
          <Show
            when={all().length > 0}
            fallback={<EmptyState icon={FolderGit2} title="No repositories" text="Clone one into the workspace." />}
          >
            <ul class="git-repositories">
              <For each={all()}>
                {({ repo, linked }) => (
                  <li>
                    <a href={`#${changesPath({ repo })}`}>
                      <Icon of={linked ? GitBranch : FolderGit2} />
                      <span class="truncate">{repo || "The workspace"}</span>
                      <span class="muted truncate">
                        {sessionsIn(engine, repo)
                          .map(({ name }) => name)
                          .join(", ")}
                      </span>
                    </a>
                    <IconButton
                      icon={Plus}
                      label={`Start a session in ${repo || "the workspace"}`}
                      onClick={() => dialogs.open({ kind: "create", cwd: repo })}
                    />
                  </li>
                )}
              </For>
            </ul>
          </Show>
        )}
      </Answered>
    </Page>
  );
}
