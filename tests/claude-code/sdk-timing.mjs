// Prints the milliseconds of each direct message through the official MCP SDK, as a JSON list for each
// server. The servers take turns.
// usage: node sdk-timing.mjs COUNT TOKEN URL…
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [count, token, ...urls] = process.argv.slice(2);

async function start(url, name) {
  const client = new Client({ name: "sdk", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await client.callTool({ name: "hive_start", arguments: { name } });
  return client;
}

const servers = [];
for (const url of urls) {
  await (await start(url, "sdk-reader")).close();
  servers.push({ client: await start(url, "sdk-writer"), times: [] });
}
for (let round = 0; round < count; round++) {
  for (const { client, times } of servers) {
    const began = performance.now();
    const result = await client.callTool({ name: "hive_dm", arguments: { to: "sdk-reader", content: `Message ${round}` } });
    times.push(performance.now() - began);
    if (result.isError) throw new Error(result.content[0].text);
  }
}
console.log(JSON.stringify(servers.map(({ times }) => times)));
await Promise.all(servers.map(({ client }) => client.close()));
