"""python client.py SERVER CASES: prints, for each case, why the Python SDK's client rejected it, or null."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

# A message that the client drops shows only as a request that is never answered.
PATIENCE_SECONDS = 20


async def use(server: str, case: str) -> None:
    async with Client(StdioServerParameters(command=server, args=["hygiene", "wire", case])) as client:
        listed = await client.list_tools()
        await client.call_tool(listed.tools[0].name, {})
        if client.server_capabilities.prompts is not None:
            await client.list_prompts()


async def rejection(server: str, case: str) -> str | None:
    (outcome,) = await asyncio.gather(asyncio.wait_for(use(server, case), PATIENCE_SECONDS), return_exceptions=True)
    return None if outcome is None else repr(outcome)


async def judge(server: str, cases: list[str]) -> dict[str, str | None]:
    return dict(zip(cases, await asyncio.gather(*(rejection(server, case) for case in cases)), strict=True))


if __name__ == "__main__":
    names = [case["name"] for case in json.loads(Path(sys.argv[2]).read_text())]
    print(json.dumps(asyncio.run(judge(sys.argv[1], names))))
