import { setDefaultTimeout } from "bun:test";

// Above the patience of the waiting helpers, whose messages say more than a timeout does.
setDefaultTimeout(60_000);
