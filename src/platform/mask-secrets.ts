const KEYS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /\b(vogt_|sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_)[\w-]{20,}/g,
  /\bAKIA[0-9A-Z]{16}\b|(?<![\w-])eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/g,
];
const SECRETS = [
  ...KEYS,
  /(?<=\bbearer )[\w.~+/=-]{16,}|(?<=:\/\/[^/\s:@]{0,100}:)[^/\s@]{1,200}(?=@)/gi,
  /(?<=(TOKEN|SECRET|PASSWORD|API_KEY)=["']?)[^\s"'$<][^\s"']{7,}/g,
];

/** Hides what has the shape of a key, a token or a password. A secret with no known shape gets through. */
export function maskSecrets(text: string): string {
  return SECRETS.reduce((masked, pattern) => masked.replace(pattern, "[secret]"), text);
}

/** Whether the text has one of the shapes that leave little doubt. */
export function holdsKey(text: string): boolean {
  return KEYS.some((pattern) => text.search(pattern) >= 0);
}
