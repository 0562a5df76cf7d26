import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { Typing } from "./typing.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function over(state) {
  const link = {
    state,
    sent: "",
    losses: 0,
    isOpening: () => link.state === "opening",
    send(text) {
      if (link.state === "live") link.sent += text;
      return link.state === "live";
    },
    lost: () => link.losses++,
  };
  const typing = new Typing(link);
  const become = (next) => {
    link.state = next;
    typing.settle();
  };
  return { link, become, type: (keys) => [...keys].map((key) => typing.type(key)) };
}

test("keys typed while a pane opens are sent in order", () => {
  const { link, become, type } = over("opening");
  type("echo ri");
  become("live");
  type("ght\r");
  expect(link).toMatchObject({ sent: "echo right\r", losses: 0 });
});

test("they are reported, and never sent, when it takes over a second", () => {
  const { link, become, type } = over("opening");
  type("ls\r");
  jest.advanceTimersByTime(1000);
  become("live");
  expect(link).toMatchObject({ sent: "", losses: 1 });
});

test("the rest of a line whose start was lost is dropped, up to Enter or a pause", () => {
  const { link, become, type } = over("down");
  type("echo ");
  become("live");
  type("rm x\rls\r");
  become("down");
  type("a");
  become("live");
  jest.advanceTimersByTime(1000);
  type("b");
  expect(link.sent).toBe("ls\rb");
});
