import type { Static, TObject, TSchema } from "@sinclair/typebox";
import type { Access, Caller } from "./access.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** The circumstances of one call, whichever surface it came through. */
export type Call = {
  caller: Caller;
  requestId: string;
  /** Aborts when the caller goes away. */
  signal: AbortSignal;
  headers?: Headers;
};

type Part<Name extends string, Schema> = Schema extends TObject ? { [Key in Name]: Static<Schema> } : unknown;

export type OperationInput<Params, Query, Body> = Part<"params", Params> & Part<"query", Query> & Part<"body", Body>;

export type RawInput = { params?: unknown; query?: unknown; body?: unknown };

type Description<Params, Query, Body, Result> = {
  /** `noun.verb`; names the operation in OpenAPI and in logs. */
  id: string;
  summary: string;
  method: Method;
  /** With `:name` for each of `params`. */
  path: string;
  access: Access;
  params?: Params;
  query?: Query;
  body?: Body;
  response: Result;
  /** For a reply that is not JSON. */
  responseType?: string;
};

/** One thing the engine does. HTTP routes and other surfaces reach `run` only through the dispatcher. */
export type Operation<Input = never, Output = unknown> = Description<TObject, TObject, TObject, TSchema> & {
  run(input: Input, call: Call): Output | Promise<Output>;
};

export function operation<
  Result extends TSchema,
  Params extends TObject | undefined = undefined,
  Query extends TObject | undefined = undefined,
  Body extends TObject | undefined = undefined,
  Output extends Static<Result> | Response = Static<Result>,
>(
  definition: Description<Params, Query, Body, Result> & {
    run(input: OperationInput<Params, Query, Body>, call: Call): Output | Promise<Output>;
  },
): Operation<OperationInput<Params, Query, Body>, Output> {
  return definition;
}
