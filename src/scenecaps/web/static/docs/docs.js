// The OpenAPI description, for people.

import { byId, make } from "../dom.js";
import { call } from "../server.js";

const { paths, components } = await (await call("../openapi.json")).json();
const EXAMPLES = { photo: "-F photo=@photo.jpg", record: "-F record=@record.json", text: '-F "text=A cup on a table."' };
const nameOf = (schema) => schema.$ref.split("/").at(-1);
const withCode = (text = "") => text.split("`").map((part, place) => (place % 2 ? make("code", {}, part) : part));
const list = (rows) => make("ul", {}, rows.map(([term, text]) => make("li", {}, make("code", {}, term), withCode(` ${text}`))));

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return [...new Set(schema.anyOf.filter(({ type }) => type !== "null").map(typeOf))].join(" or ");
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(" or ");
  if (schema.format === "binary" || schema.contentMediaType) return "file";
  if ("minimum" in schema && "maximum" in schema) return `${schema.type} from ${schema.minimum} to ${schema.maximum}`;
  return schema.items ? `list of ${typeOf(schema.items)}` : schema.type;
}

/** A route's form fields and query parameters. One that can be either is listed once. */
function optionsOf({ parameters = [], requestBody }) {
  const form = requestBody?.content["multipart/form-data"];
  const { properties = {}, required = [] } = form ? components.schemas[nameOf(form.schema)] : {};
  const options = new Map(Object.entries(properties).map(([name, schema]) => [name, { schema, required: required.includes(name), places: ["a field"] }]));
  for (const one of parameters) options.set(one.name, { ...one, places: [...options.get(one.name)?.places ?? [], `in the ${one.in}`] });
  return options;
}

function routeCard(path, method, route) {
  const { description, requestBody, responses, security } = route;
  const options = optionsOf(route);
  const takesBody = requestBody?.content["application/json"];
  const command = [
    "curl", security && '-H "Authorization: Bearer $SCENECAPS_TOKEN"', takesBody && "--data-binary @record.json",
    ...[...options.keys()].map((name) => EXAMPLES[name]), new URL(`..${path}`, location).href, path === "/api/describe" && "-o record.json",
  ];
  const taken = [...options].map(([name, { schema, required, places }]) =>
    [name, `(${[typeOf(schema), places.join(" or "), required && "required"].filter(Boolean).join("; ")}) ${schema.description ?? ""}`]);
  if (takesBody) taken.unshift(["the body", `(${typeOf(takesBody.schema)}; required) A record.`]);
  const answers = Object.entries(responses).map(([status, answer]) =>
    [status, status === "200" ? typeOf(answer.content["application/json"].schema) : answer.description]);
  return make("section", { class: "card" }, make("h2", {}, `${method.toUpperCase()} ${path}`), make("p", {}, withCode(description)),
    make("pre", {}, command.filter(Boolean).join(" ")),
    taken.length && [make("h3", {}, "Takes"), list(taken)], make("h3", {}, "Answers"), list(answers));
}

function schemaCard([name, { description, properties }]) {
  const rows = Object.entries(properties).map(([field, schema]) => [field, typeOf(schema)]);
  return make("section", { class: "card" }, make("h2", {}, name), make("p", {}, withCode(description)), list(rows));
}

byId("routes").append(
  ...Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map((entry) => routeCard(path, ...entry))),
  ...Object.entries(components.schemas).filter(([name]) => !name.startsWith("Body_")).map(schemaCard),
);
