import { choices, lines } from "../material.ts";
import type { Take } from "../take.ts";

export const TIMEOUT = { path: "courier.ini", old: "timeout = 30", new: "timeout = 90" };
export const CARRIER = {
  path: "src/shipping/international/customs-declaration-form.py",
  old: 'CARRIER = "post"',
  new: 'CARRIER = "whichever courier quotes the lowest price for the weight and the destination of the parcel"',
};
export const INSTALLER = {
  path: "install.sh",
  content: '#!/bin/sh\necho "Overwrite the database?"\necho "> 1. Yes"\necho "  2. No"\nread -r answer\n',
};
export const ZONES = { path: "zones.csv", content: `${lines(80, (n) => `zone-${n},${n * 3} km,${n + 4} days`)}\n` };

/** Adds the files that the edits above change. */
export function addShippingFiles(take: Take) {
  take.write(`Working/shop/${TIMEOUT.path}`, `[courier]\nretries = 2\n${TIMEOUT.old}\nverify = true\n`);
  take.write(`Working/shop/${CARRIER.path}`, `import json\n\n${CARRIER.old}\n`);
}

export const COMMANDS = {
  remove: "rm rates.js",
  commit: "git commit --allow-empty -m 'Ship parcels on Saturdays too'",
  pipeline:
    "find . -name '*.js' -not -path './vendor/*' -print0 | xargs -0 wc -l | sort -rn | head -n 20 | tee largest-source-files-by-line-count.txt",
  script: `python3 - <<'PY'\n${lines(36, (n) => `print("parcel", ${n}, "weighs", ${n * 125}, "grams")`)}\nPY`,
  unicode: "mv cart.js '買い物かご-größe.js'",
  chatty: 'for n in $(seq 90); do echo "packed box $n" | tee -a boxes.log; sleep 1; done',
  printsMenu: "printf 'Continue with the upgrade?\\n> 1. Yes\\n  2. No\\n' | tee upgrade.txt",
};

export const REPLIES = {
  keys: "The keys are:\n\n- enter to confirm\n- esc to cancel\n- ctrl+c to quit\n\nWhile it is busy you see (esc to interrupt).",
  offer: "| Courier | Days |\n|---|---|\n| Post | 4 |\n| Express | 1 |\n\nDo you want to proceed with Express? (y/n)",
  steps: lines(90, (n) => `${n}. Weigh parcel ${n}, print its label and put it on the van`),
};

export const COURIER = {
  header: "Courier",
  question: "Who should carry the parcels?",
  options: choices({ Post: "Cheap and slow", Express: "Next day", Bicycle: "In town only", Pickup: "At the counter" }),
};
export const REFUND = {
  header: "Refund",
  question: "Do you want to refund postage when a parcel arrives more than three working days late?",
  options: choices({ Yes: "Refund it without being asked", No: "Only when the customer writes in" }),
};
export const LABEL_FIELDS = {
  header: "Label",
  question: "What goes on the label?",
  options: choices({ Weight: "In grams", "Return address": "The warehouse", "2D barcode": "For the sorting line" }),
};

export const TICKET = { title: "Parcel lost in transit", body: lines(12, (n) => `Day ${n}: no scan at the depot`) };
export const PLAN = `# Track parcels\n\n${lines(14, (n) => `- Read the scans of depot ${n}`)}\n\nThen email the customer.`;
