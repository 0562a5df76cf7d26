import type { Access, Caller } from "./access.ts";
import { Refusal } from "./errors.ts";
import type { Log } from "./log.ts";
import type { Call, Operation, RawInput } from "./operation.ts";
import { RateLimit } from "./rate-limit.ts";
import { validate } from "./validate.ts";

export function authorize(caller: Caller, access: Access): void {
  if (access === "public" || access === "any" || caller.capabilities.includes(access)) return;
  throw new Refusal("forbidden", `${caller.name}; it lacks the ${access} capability`);
}

/** The one way into an operation: authorization, the rate limit, validation and the audit line. */
export class Dispatcher {
  private readonly writes: RateLimit;

  constructor(
    writesPerMinute: number,
    private readonly log: Log,
  ) {
    this.writes = new RateLimit(writesPerMinute);
  }

  /** `input` may be a function, so that a body is read only for a caller who is let in. */
  async invoke<Input, Output>(
    operation: Operation<Input, Output>,
    call: Call,
    input: Input | (() => Promise<RawInput>),
  ): Promise<Output> {
    authorize(call.caller, operation.access);
    const mutates = operation.method !== "GET";
    if (mutates && operation.access !== "public") this.countWrite(call.caller);
    const raw = (input instanceof Function ? await input() : input) as RawInput;
    const checked = {
      params: operation.params && validate(operation.params, raw.params, "path"),
      query: operation.query && validate(operation.query, raw.query, "query"),
      body: operation.body && validate(operation.body, raw.body, "body"),
    };
    const output = await operation.run(checked as Input, call);
    if (mutates) {
      this.log.info({ event: "audit", request_id: call.requestId, actor: call.caller.name, operation: operation.id });
    }
    return output;
  }

  private countWrite(caller: Caller): void {
    const wait = this.writes.take(caller.name);
    if (wait === 0) return;
    throw new Refusal("rate-limited", `${caller.name} may make ${this.writes.limit} changes a minute`, wait);
  }
}
