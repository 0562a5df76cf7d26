import type { SessionSummary } from "../../src/sessions/model.ts";

export type SessionDialogProps = { session: SessionSummary; onClose: () => void };
