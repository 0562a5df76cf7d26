export type Size = { cols: number; rows: number };

export const FONT_SIZE_PX = 13;

/** The engine's own limits. */
const MAX_SIZE: Size = { cols: 1000, rows: 500 };

export function clampSize({ cols, rows }: Size): Size {
  return { cols: Math.max(2, Math.min(cols, MAX_SIZE.cols)), rows: Math.max(1, Math.min(rows, MAX_SIZE.rows)) };
}

export function sameSize(a: Size | undefined, b: Size | undefined): boolean {
  return a !== undefined && a.cols === b?.cols && a.rows === b.rows;
}

/** About what the terminal page will fit, for starting a session before that page exists. It corrects this on open. */
export function estimateSize(): Size {
  const width = document.querySelector("main")?.clientWidth ?? innerWidth;
  const touch = matchMedia("(pointer: coarse)").matches;
  const margins = touch ? { x: 22, y: 123 } : { x: 30, y: 120 };
  return clampSize({
    cols: Math.floor((width - margins.x) / (FONT_SIZE_PX * 0.6)),
    rows: Math.floor((innerHeight - margins.y) / (FONT_SIZE_PX * 1.31)),
  });
}

/** Notes the size this tab gave a session. While the session still has it, nobody else has asked for another. */
export function rememberOwnSize(sessionId: string, size: Size): void {
  sessionStorage.setItem(`vogt.size:${sessionId}`, JSON.stringify(size));
}

export function recallOwnSize(sessionId: string): Size | undefined {
  return JSON.parse(sessionStorage.getItem(`vogt.size:${sessionId}`) ?? "null") ?? undefined;
}
