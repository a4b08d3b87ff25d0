import asyncio
import os

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

AGENT = "http://127.0.0.1:8000/api/v1/agents/support"
# The address fixes the agent and the user. No tool can change them.
URL = f"{AGENT}/memory/users/sample-user/mcp"
HEADERS = {"Authorization": f"Bearer {os.environ['MEMORY_API_KEY']}"}


async def main() -> None:
    async with (
        httpx2.AsyncClient(headers=HEADERS, timeout=30) as http,
        Client(streamable_http_client(URL, http_client=http)) as memory,
    ):
        print([tool.name for tool in (await memory.list_tools()).tools])
        fact = await memory.call_tool("remember", {"text": "Keeps bees on the roof."})
        found = await memory.call_tool("recall", {"query": "bees"})
        print(found.structured_content["results"])
        context = await memory.call_tool("get_context", {"input": "Any tips on bees?"})
        print(context.structured_content["messages"])
        gone = await memory.call_tool("forget", {"id": fact.structured_content["id"]})
        print(gone.structured_content)


asyncio.run(main())
