import { openapi } from "@elysiajs/openapi";
import { type TObject, Type } from "@sinclair/typebox";
import type { DocumentDecoration } from "elysia";
import type { Access } from "../platform/access.ts";
import { VERSION } from "../platform/build-info.ts";
import type { Operation } from "../platform/operation.ts";
import type { SocketRoute } from "../platform/socket.ts";

const ErrorBody = Type.Object({ error: Type.String({ description: "Opens with its class, such as `bad request: `" }) });

export function openApiPlugin(): ReturnType<typeof openapi> {
  return openapi({
    provider: null,
    specPath: "/openapi.json",
    exclude: { staticFile: false },
    documentation: {
      info: {
        title: "vogt-engine",
        version: VERSION,
        description: "`x-access` on each operation says who may call it, and `x-person-only` that an agent may not.",
      },
      components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } }, schemas: { Error: ErrorBody } },
    },
  });
}

export function describeOperation(operation: Operation): DocumentDecoration {
  const { params, query, body, response, responseType = "application/json" } = operation;
  return {
    ...describeRoute(operation),
    ...(operation.personOnly && { "x-person-only": true }),
    parameters: [...parameters(params, "path"), ...parameters(query, "query")],
    requestBody: body && { required: body.required !== undefined, content: { "application/json": { schema: body } } },
    responses: {
      ...(response.type === "void"
        ? { 204: { description: "Success" } }
        : { 200: { description: "Success", content: { [responseType]: { schema: response } } } }),
      default: {
        description: "A refusal or a failure",
        content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  } as DocumentDecoration;
}

export function describeSocket(route: SocketRoute): DocumentDecoration {
  const responses = { 101: { description: "A WebSocket, whose first frame carries the bearer" } };
  return { ...describeRoute(route), responses };
}

function describeRoute({ id, summary, access }: { id: string; summary: string; access: Access }): object {
  const security = access === "public" ? [] : [{ bearer: [] }];
  return { operationId: id, summary, tags: [id.split(".")[0]], security, "x-access": access };
}

function parameters(schema: TObject | undefined, place: "path" | "query"): object[] {
  return Object.entries(schema?.properties ?? {}).map(([name, field]) => ({
    name,
    in: place,
    required: schema?.required?.includes(name) ?? false,
    schema: field,
    ...(field.type === "array" && { explode: false }),
  }));
}
