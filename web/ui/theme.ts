import { type IconNode, Monitor, Moon, Sun } from "lucide";
import { type Accessor, createEffect, createSignal } from "solid-js";

type Theme = "system" | "light" | "dark";
export type ThemeSetting = { current: Accessor<Theme>; choose: (theme: Theme) => void };

export const THEMES: { theme: Theme; label: string; icon: IconNode }[] = [
  { theme: "system", label: "System theme", icon: Monitor },
  { theme: "light", label: "Light", icon: Sun },
  { theme: "dark", label: "Dark", icon: Moon },
];

const STORAGE_KEY = "vogt.theme";

export function createTheme(): ThemeSetting {
  const [current, choose] = createSignal((localStorage.getItem(STORAGE_KEY) ?? "system") as Theme);
  const systemDark = matchMedia("(prefers-color-scheme: dark)");

  createEffect(current, (theme) => {
    localStorage.setItem(STORAGE_KEY, theme);
    document.documentElement.dataset.theme = theme;
    const tintBrowser = (): void => {
      const dark = theme === "system" ? systemDark.matches : theme === "dark";
      document.querySelector("meta[name=theme-color]")?.setAttribute("content", dark ? "#0f1013" : "#ffffff");
    };
    tintBrowser();
    systemDark.addEventListener("change", tintBrowser);
    return () => systemDark.removeEventListener("change", tintBrowser);
  });

  return { current, choose };
}
