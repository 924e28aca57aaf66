// Talks to the hive with the official MCP SDK, as alice over `bullpen mcp` and as bob over HTTP, and
// prints what it saw as JSON.
// usage: node sdk-client.mjs URL TOKEN
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, token] = process.argv.slice(2);
const overHttp = () =>
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });

async function connect(transport) {
  const client = new Client({ name: "sdk", version: "1" });
  const notice = new Promise((resolve) => client.setNotificationHandler(LoggingMessageNotificationSchema, resolve));
  await client.connect(transport);
  await client.setLoggingLevel("info");
  const call = async (name, args = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: args });
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  };
  return { client, transport, notice, call };
}

const alice = await connect(new StdioClientTransport({ command: "bullpen", args: ["mcp"], env: process.env }));
const [bob, other] = [await connect(overHttp()), await connect(overHttp())];
await alice.call("hive.start", { name: "alice" });
await bob.call("hive_start", { name: "bob", roles: "backend, db" });
await alice.call("hive.dm", { to: "role:backend", content: "Hello" });
await bob.call("hive_dm", { to: "alice", content: "Hello to you" });

const seen = {};
for (const [name, one] of Object.entries({ alice, bob })) {
  const tools = (await one.client.listTools()).tools.map((tool) => tool.name);
  seen[name] = { tools, notice: (await one.notice).params.data, mail: (await one.call("hive_inbox")).messages };
}
seen.whileHeld = await other.call("hive_start", { name: "bob" });
await bob.transport.terminateSession();
seen.afterwards = await other.call("hive_start", { name: "bob" });
console.log(JSON.stringify(seen));
await Promise.all([alice, bob, other].map((one) => one.client.close()));
