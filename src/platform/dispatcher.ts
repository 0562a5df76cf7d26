import { authorize, type Caller, requireCircle, requirePerson } from "./access.ts";
import { Refusal } from "./errors.ts";
import { type AuditNote, type Call, changesState, type Operation, type RawInput } from "./operation.ts";
import { RateLimit } from "./rate-limit.ts";
import { validate } from "./validate.ts";

export type AuditSink = {
  /** `outcome` is "ok", or the class of the refusal. */
  record(
    call: Pick<Call, "caller" | "requestId" | "via" | "reason">,
    operation: string,
    outcome: string,
    note?: AuditNote,
  ): void;
};

/** The one way into an operation: the rate limit, authorization, validation and the audit. */
export class Dispatcher {
  private readonly writes: RateLimit;

  constructor(
    writesPerMinute: number,
    private readonly audit: AuditSink,
  ) {
    this.writes = new RateLimit(writesPerMinute);
  }

  /** `input.body` may be a function, so that a body is read only for a caller who is let in. */
  async invoke<Input, Output>(operation: Operation<Input, Output>, call: Call, input: RawInput): Promise<Output> {
    // A public operation has no identity to count or to name; it throttles and audits for itself.
    const audited = changesState(operation) && operation.access !== "public";
    // First, so that the limit also bounds how fast refusals can fill the audit log.
    if (audited) this.countWrite(call.caller);
    let checked: Input | undefined;
    const record = (outcome: string, output?: Output): void => {
      if (!audited) return;
      const note = checked && operation.audit?.(checked, output, call);
      const { id } = (input.params ?? {}) as { id?: string };
      this.audit.record(call, operation.id, outcome, { target: id, ...note });
    };
    try {
      authorize(call.caller, operation.access);
      if (operation.personOnly) requirePerson(call.caller, operation.personOnly);
      if (operation.onlyFor) requireCircle(call.caller, operation.onlyFor);
      operation.precondition?.();
      checked = check(operation, { ...input, body: input.body instanceof Function ? await input.body() : input.body });
      const output = await operation.run(checked, call);
      // A wait that ended because its credential was revoked must not hand over what it saw.
      if (!changesState(operation) && call.signal.reason instanceof Refusal) throw call.signal.reason;
      record(output instanceof Response && !output.ok ? `http-${output.status}` : "ok", output);
      return output;
    } catch (error) {
      record(error instanceof Refusal ? error.kind : "internal");
      throw error;
    }
  }

  private countWrite(caller: Caller): void {
    const wait = this.writes.take(caller.name);
    if (wait === 0) return;
    throw new Refusal("rate-limited", `${caller.name} may make ${this.writes.limit} changes a minute`, wait);
  }
}

function check<Input>({ params, query, body }: Operation<Input>, raw: RawInput): Input {
  return {
    params: params && validate(params, raw.params, "path"),
    query: query && validate(query, raw.query, "query"),
    body: body && validate(body, raw.body, "body"),
  } as Input;
}
