import "./git.css";
import type { JSX } from "@solidjs/web";
import { FolderGit2, GitBranch } from "lucide";
import { For, Show, useContext } from "solid-js";
import type { Checkout } from "../../src/git/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { Answered, createQuery } from "../engine/query.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState } from "../ui/states.tsx";
import { changesPath } from "./links.ts";
import { sessionsIn } from "./sessions-in.ts";
import "./repositories-page.css";

export default function RepositoriesPage(): JSX.Element {
  const engine = useContext(EngineContext);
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
