"""Run by the Python that has the official MCP client: lists the tools and calls one."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = await session.list_tools()
        prompt = await session.get_prompt("patch")
        result = await session.call_tool("search_source", {"text": "account_of"})
    seen = {"tools": [tool.name for tool in tools.tools], "prompt": prompt.messages[0].content.text}
    print(json.dumps(seen | {"result": result.content[0].text}))


asyncio.run(main())
