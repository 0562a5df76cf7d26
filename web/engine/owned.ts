import type { Engine } from "./engine.ts";

/** Something of one engine's, in a list of all engines'. `id` is unique in that list. */
export type Owned<Value> = { id: string; engine: Engine; value: Value };

export function gather<Value extends { id: string }>(
  engines: Engine[],
  valuesOf: (engine: Engine) => readonly Value[],
): Owned<Value>[] {
  return engines.flatMap((engine) =>
    valuesOf(engine).map((value) => ({ id: `${engine.machine.url.href} ${value.id}`, engine, value })),
  );
}
