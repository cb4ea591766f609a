// A GitHub on loopback, which gh reaches as its proxy. Each request and each reply of its REST API is checked
// against GitHub's own description. It prints its port, and leaves when its input ends.
// Usage: node github.mjs TOOLS STATE LOG. STATE is read again for each request.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";

/**
 * @typedef {object} Issue
 * @property {number} number
 * @property {string} title
 * @property {boolean} [closed]
 * @property {boolean} [pull]
 * @property {boolean} [outsider]
 * @property {number} [parent]
 * @property {number[]} [blockers]
 * @property {{body: string, outsider?: boolean}[]} [comments]
 */

const [tools, stateFile, logFile] = process.argv.slice(2);
const require = createRequire(`${tools}/`);
const description = JSON.parse(
  readFileSync(require.resolve("@octokit/openapi/generated/api.github.com.json"), "utf8"),
  // OpenAPI's `nullable`, as JSON Schema says it.
  (_, value) => (value?.nullable === true ? { anyOf: [{ type: "null" }, { ...value, nullable: undefined }] } : value),
);
const ajv = new (require("ajv"))({ strict: false, validateFormats: false, validateSchema: false });
const { components } = description;
const API = "http://api.github.localhost";
const HOME = `${API}/repos/acme/app`;
const TIME = "2026-01-02T03:04:05Z";
const [example] = components.examples["issue-items"].value;

/** @param {{outsider?: boolean}} written */
const author = ({ outsider }) => ({
  user: { ...example.user, login: outsider ? "visitor" : "maintainer" },
  author_association: outsider ? "NONE" : "MEMBER",
});

/** @param {Issue} issue @param {Issue[]} all */
function inRest(issue, all) {
  const blockers = issue.blockers?.length ?? 0;
  const total = all.filter((other) => other.parent === issue.number).length;
  return {
    ...example,
    ...author(issue),
    id: 1000 + issue.number,
    number: issue.number,
    title: issue.title,
    body: issue.number % 7 ? `About ${issue.number}.\r\nMore.` : null,
    url: `${HOME}/issues/${issue.number}`,
    html_url: `http://github.localhost/acme/app/${issue.pull ? "pull" : "issues"}/${issue.number}`,
    state: issue.closed ? "closed" : "open",
    state_reason: issue.closed ? "completed" : null,
    closed_at: issue.closed ? TIME : null,
    assignee: null,
    assignees: [],
    milestone: null,
    comments: issue.comments?.length ?? 0,
    pull_request: issue.pull ? example.pull_request : undefined,
    sub_issues_summary: { total, completed: 0, percent_completed: 0 },
    issue_dependencies_summary: { blocked_by: blockers, total_blocked_by: blockers, blocking: 0, total_blocking: 0 },
  };
}

/** @param {Issue} issue */
const commentsOf = (issue) =>
  (issue.comments ?? []).map((comment) => ({
    ...components.examples["issue-comment-items"].value[0],
    ...author(comment),
    body: comment.body,
    issue_url: `${HOME}/issues/${issue.number}`,
  }));

/** The path in the description, and all that is listed there. @param {URL} url @param {Issue[]} all */
function list(url, all) {
  const [, number, rest] = url.pathname.match(/^\/repos\/acme\/app\/issues(?:\/(\d+))?(.*)$/) ?? [];
  const those = (/** @type {(issue: Issue) => unknown} */ wanted) => all.filter(wanted).map((it) => inRest(it, all));
  const own = all.find((issue) => issue.number === Number(number));
  const items = {
    "": () => those((issue) => !issue.closed || url.searchParams.get("state") === "all"),
    "/comments": () => all.flatMap(commentsOf),
    "/sub_issues": () => those((issue) => issue.parent === own?.number),
    "/dependencies/blocked_by": () => those((issue) => own?.blockers?.includes(issue.number)),
  }[rest]?.();
  return { path: `/repos/{owner}/{repo}/issues${number ? "/{issue_number}" : ""}${rest}`, items };
}

/** @param {object} schema @param {unknown} value */
function check(schema, value) {
  const key = JSON.stringify(schema);
  if (!ajv.getSchema(btoa(key))) ajv.addSchema({ ...schema, components: { schemas: components.schemas } }, btoa(key));
  if (!ajv.validate(btoa(key), value)) throw new Error(ajv.errorsText());
}

/** @param {string} path @param {URLSearchParams} query */
function checkQuery(path, query) {
  const described = description.paths[path].get.parameters.map(
    (/** @type {{$ref?: string}} */ it) => components.parameters[it.$ref?.split("/").pop() ?? ""] ?? it,
  );
  for (const [name, value] of query) {
    const parameter = described.find((/** @type {{name: string}} */ it) => it.name === name);
    if (!parameter) throw new Error(`${path} has no parameter ${name}`);
    check(parameter.schema, parameter.schema.type === "integer" ? Number(value) : value);
  }
}

/** What `gh issue list` asks for, which has no description to check. @param {Issue[]} all */
function inGraphql(all) {
  const brief = (/** @type {number} */ number) => ({ number, url: `http://github.localhost/acme/app/issues/${number}` });
  const nodes = all
    .filter((issue) => !issue.pull)
    .map((issue) => ({
      ...brief(issue.number),
      title: issue.title,
      state: issue.closed ? "CLOSED" : "OPEN",
      // gh takes an author with no id for a bot.
      author: { id: "U1", login: issue.outsider ? "visitor" : "acme" },
      labels: { nodes: [{ name: "bug" }] },
      parent: issue.parent ? brief(issue.parent) : null,
      blockedBy: { nodes: (issue.blockers ?? []).map(brief), totalCount: issue.blockers?.length ?? 0 },
    }));
  const issues = { nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } };
  return { data: { repository: { hasIssuesEnabled: true, issues } } };
}

let limitEnds = 0;

/** @param {URL} url @returns {[number, object, Record<string, string>?]} */
function answer(url) {
  /** @type {{issues: Issue[], limit: number}} `limit` is how many seconds the second page is refused for. */
  const { issues, limit } = JSON.parse(readFileSync(stateFile, "utf8"));
  if (url.pathname === "/graphql") return [200, inGraphql(issues)];
  const refusal = (/** @type {string} */ message) => (check(components.schemas["basic-error"], { message }), { message });
  const { path, items } = list(url, issues);
  if (!items) return [404, refusal("Not Found")];
  checkQuery(path, url.searchParams);
  const page = Number(url.searchParams.get("page") ?? 1);
  const now = Math.floor(Date.now() / 1000);
  if (page === 2 && limit) limitEnds ||= now + limit;
  if (now < limitEnds) {
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(limitEnds) };
    return [403, refusal("API rate limit exceeded"), headers];
  }
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const body = JSON.parse(JSON.stringify(items.slice((page - 1) * size, page * size)));
  check(description.paths[path].get.responses[200].content["application/json"].schema, body);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  return [200, body, page * size < items.length ? { link: `<${next}>; rel="next"` } : {}];
}

const server = createServer((request, response) => {
  const url = new URL(request.url ?? "", API);
  /** @type {ReturnType<typeof answer>} */
  let reply;
  try {
    reply = answer(url);
  } catch (error) {
    reply = [500, { message: `against the description: ${error}` }];
  }
  const [status, body, headers] = reply;
  appendFileSync(logFile, `${status} ${request.method} ${url.pathname}${url.search}\n`);
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
});
server.listen(0, "127.0.0.1", () => console.log(/** @type {{port: number}} */ (server.address()).port));
process.stdin.on("end", () => process.exit()).resume();
