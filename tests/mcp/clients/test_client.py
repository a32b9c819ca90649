"""The official Python client, over both transports and both generations of the protocol."""

import asyncio
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TOKEN = "a-token-for-the-tests"
SPIN = 'glob("begun")\nwhile True: pass'
MODERN = "2026-07-28"


class OfficialClient(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        root, self.audit = scratch / "root", scratch / "audit.jsonl"
        root.mkdir()
        for name in ["a.txt", "b.txt", "hidden.txt"]:
            (root / name).write_text(f"TODO {name}\n")
        self.args = ["mcp", f"--root={root}", "--hide=hidden.txt", f"--audit={self.audit}"]
        self.statuses = []

    def stdio(self):
        env = dict(os.environ)
        return StdioServerParameters(command=env["TRANSOM"], args=self.args, env=env)

    async def http(self, token=TOKEN):
        command = [os.environ["TRANSOM"], *self.args, "--http", "0"]
        env = {**os.environ, "TRANSOM_TOKEN": TOKEN}
        server = self.enterContext(subprocess.Popen(command, env=env, stderr=subprocess.PIPE))
        self.addCleanup(server.kill)
        line = next(line for line in server.stderr if b"listening on" in line)

        async def note(response):
            self.statuses.append(response.status_code)

        headers, hooks = {"Authorization": f"Bearer {token}"}, {"response": [note]}
        http = httpx2.AsyncClient(headers=headers, event_hooks=hooks, timeout=180, trust_env=False)
        self.addAsyncCleanup(http.aclose)
        return streamable_http_client(line.split()[-1].decode(), http_client=http)

    async def logged(self, field, value):
        while True:
            for line in map(json.loads, self.audit.read_text().split("\n")[:-1]):
                if line["request"].get(field) == value:
                    return line
            await asyncio.sleep(0.01)

    async def lists_calls_and_cancels(self, server, mode):
        async with asyncio.timeout(180), Client(server, mode=mode) as client:

            async def call(tool, **fields):
                result = await client.call_tool(tool, fields)
                (only,) = result.content
                return only.text, result.is_error

            self.assertEqual(client.protocol_version == MODERN, mode == "auto")
            names = [tool.name for tool in (await client.list_tools()).tools]
            self.assertEqual(names, ["glob", "grep", "ls", "read", "outline", "run"])
            self.assertEqual(await call("glob", pattern="*.txt"), ("a.txt\nb.txt\n", False))
            why, is_error = await call("read", path="hidden.txt")
            self.assertTrue(is_error and why.startswith("not-found"), why)
            self.assertEqual(await call("run", code='len(grep("TODO"))'), ("2\n", False))

            spinning = asyncio.create_task(call("run", code=SPIN))
            await self.logged("pattern", "begun")
            spinning.cancel()
            self.assertEqual((await self.logged("code", SPIN))["outcome"], "cancelled")
            self.assertEqual(await call("grep", pattern=r"b\.txt"), ("b.txt\n", False))

    async def test_stdio(self):
        await self.lists_calls_and_cancels(self.stdio(), "auto")

    async def test_stdio_with_a_handshake(self):
        await self.lists_calls_and_cancels(self.stdio(), "legacy")

    async def test_http(self):
        await self.lists_calls_and_cancels(await self.http(), "auto")

    async def test_http_with_a_handshake(self):
        await self.lists_calls_and_cancels(await self.http(), "legacy")

    async def test_a_wrong_token_is_refused(self):
        with self.assertRaises(ExceptionGroup):
            async with Client(await self.http(TOKEN + "x")) as client:
                await client.list_tools()
        self.assertEqual(set(self.statuses), {401})


if __name__ == "__main__":
    unittest.main()
