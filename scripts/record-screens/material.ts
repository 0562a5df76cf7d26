// What the scripted model says and does, for every CLI.
export const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index + 1)).join("\n");

export const OLD_RATES = lines(45, (n) => `export const rate${n} = ${n};`);
export const NEW_RATES = lines(45, (n) => `export const rate${n} = ${n} / 100;`);
export const SMALL_EDIT = { old: "const tax = 0.2;", new: "const tax = 0.21;" };
export const NOTES = "# Release\n\n1. Tag it\n2. Build it\n3. Announce it\n";

export const PROJECT_FILES = {
  "cart.js": `${SMALL_EDIT.old}\nexport const total = (net) => net * (1 + tax);\n`,
  "rates.js": `${OLD_RATES}\n`,
};

export const COMMANDS = {
  short: "touch done.txt",
  other: "mkdir build",
  long: "tar --create --gzip --file backup-of-the-shop.tar.gz --exclude node_modules --exclude .git cart.js rates.js && cp backup-of-the-shop.tar.gz second-copy.tar.gz",
  multiLine: "mkdir -p out\ncp cart.js out/cart.js\ncp rates.js out/rates.js\nls out",
  veryLong: lines(70, (n) => `echo "migration step ${n}" >> migration.log`),
  menuLike:
    "cat > menu.txt <<'END'\nDo you want to proceed?\n❯ 1. Yes, wipe it\n  2. No, keep it\nAllow once   Allow always   Reject\nesc to interrupt\nEND",
  slow: "touch started.txt && sleep 120",
};

export const REPLIES = {
  plain: "The cart adds tax to the net price.",
  list: "There are three ways. Which do you want?\n\n1. Yes, round each line\n2. Round the total only\n3. No, leave it",
  hint: "While a turn runs, the footer reads:\n\nWorking (3s • esc to interrupt)\n\nor just: esc interrupt",
  long: lines(60, (n) => `Rate ${n} is a whole number and should be a fraction.\n`),
};

export const TICKET = { title: "Totals are off by a cent", body: "1. Add two items\n2. Check out" };
export const PLAN = "# Round the totals\n\n1. Add a rounding helper\n2. Use it in the cart\n3. Cover it with tests";

export const choices = (described: Record<string, string>) =>
  Object.entries(described).map(([label, description]) => ({ label, description }));
export const DATABASE = {
  header: "Database",
  question: "Which database should the shop use?",
  options: choices({
    SQLite: "One file, no server",
    Postgres: "A server that many writers can share",
    MySQL: "Already in use",
  }),
};
export const ROLLOUT = {
  header: "Rollout",
  question: "The new prices differ from the old ones by up to a cent, so when should customers start to see them?",
  options: choices({ "Right away, for every customer in every region": "Simplest", "Next month": "After a notice" }),
};
export const labelsOf = ({ options }: typeof DATABASE) => options.map(({ label }) => label);

export const call = (name: string, input: object) => ({ tool: { name, input } });

/** A reply that never comes. */
export const HELD = { text: "Too late.", after: new Promise(() => {}) };
