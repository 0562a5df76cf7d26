const CONTROL_MASK = 0x1f;

export type ControlKey = { name: string; character: string; byte: string };

/** Reads a name such as `ctrl-x` or `Ctrl-]`. */
export function controlKey(given: string): ControlKey | undefined {
  const character = /^ctrl[-+]([a-z\\\]^_])$/i.exec(given)?.[1]?.toLowerCase();
  if (!character) return undefined;
  const byte = String.fromCharCode(character.charCodeAt(0) & CONTROL_MASK);
  return { name: `Ctrl-${character.toUpperCase()}`, character, byte };
}
