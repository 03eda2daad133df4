// The OpenAPI description, for people.

import { byId, make } from "../dom.js";
import { call } from "../server.js";

const { paths, components } = await (await call("../openapi.json")).json();
const FILES = { photo: "photo.jpg", record: "record.json" };
const nameOf = (schema) => schema.$ref.split("/").at(-1);
const withCode = (text = "") => text.split("`").map((part, place) => (place % 2 ? make("code", {}, part) : part));
const list = (rows) => make("ul", {}, rows.map(([term, text]) => make("li", {}, make("code", {}, term), withCode(` ${text}`))));

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  return schema.items ? `list of ${typeOf(schema.items)}` : schema.type;
}

function routeCard(path, method, { description, requestBody, responses, security }) {
  const form = requestBody?.content["multipart/form-data"];
  const fields = Object.keys(form ? components.schemas[nameOf(form.schema)].properties : {});
  const options = fields.map((field) => field in FILES && `-F ${field}=@${FILES[field]}`).filter(Boolean);
  if (requestBody && !form) options.push("--data-binary @record.json");
  if (security) options.unshift('-H "Authorization: Bearer $SCENECAPS_TOKEN"');
  const answers = Object.entries(responses).map(([status, answer]) =>
    [status, status === "200" ? typeOf(answer.content["application/json"].schema) : answer.description]);
  return make("section", { class: "card" }, make("h2", {}, `${method.toUpperCase()} ${path}`), make("p", {}, withCode(description)),
    make("pre", {}, ["curl", ...options, new URL(`..${path}`, location).href].join(" ")), list(answers));
}

function schemaCard([name, { description, properties }]) {
  const rows = Object.entries(properties).map(([field, schema]) => [field, typeOf(schema)]);
  return make("section", { class: "card" }, make("h2", {}, name), make("p", {}, withCode(description)), list(rows));
}

byId("routes").append(
  ...Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map((entry) => routeCard(path, ...entry))),
  ...Object.entries(components.schemas).filter(([name]) => !name.startsWith("Body_")).map(schemaCard),
);
