// Works through one task with the official MCP client, and prints what it saw as JSON.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "cub-test", version: "1" });
await client.connect(new StdioClientTransport({ command: "cub", args: ["mcp"], env: process.env }));
const call = (name, args = {}) => client.callTool({ name, arguments: args });

const { tools } = await client.listTools();
const ready = await call("ready");
const id = ready._meta["cub/json"].tasks[0].id;
const wrong = await call("claim", { id: "demo-nope" });
const claim = await call("claim", { id });
const close = await call("close", { id, reason: "Done over MCP" });
const after = await call("ready");
await client.close();
console.log(JSON.stringify({ tools, ready, wrong, claim, close, after }));
