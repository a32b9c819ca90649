"""Each adapter in its real framework, with a scripted model."""

import asyncio
import base64
import json
import os
import re
import tempfile
import unittest
from pathlib import Path

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    OTEL_SDK_DISABLED="true",
)

import agents
import deepagents
import pydantic_ai
import smolagents
import transom
from agents.testing.model import ScriptedModel, assistant_message, function_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel
from transom.adapters.deepagents import TransomBackend, transom_backend
from transom.adapters.openai_agents import transom_tools
from transom.adapters.pydantic_ai import TransomToolset
from transom.adapters.smolagents import TransomExecutor

PROJECT = Path(__file__).resolve().parents[3]
PNG = bytes.fromhex("89504e470d0a1a0a0000000d4948445200000002000000010806000000")
FILES = {
    "src/a.py": b"# TODO one (a.b)\r\nx = 1\r\ny = 2\r\n",
    "top.py": b"",
    "secrets/k.py": b"# TODO key\n",
    ".env": b"TODO=1\n",
    "shot.png": PNG,
}


def openai_model(*calls):
    steps = [
        [function_call(name, json.dumps(given), call_id=f"c{at}")] for at, (name, given) in enumerate(calls)
    ]
    return ScriptedModel([*steps, [assistant_message("done")]])


def pydantic_model(*calls):
    parts = iter([*(ToolCallPart(*call) for call in calls), TextPart("done")])
    return FunctionModel(lambda messages, info: ModelResponse([next(parts)]))


def langchain_model(*calls):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    steps = [
        AIMessage("", tool_calls=[{"name": name, "args": given, "id": f"c{at}"}])
        for at, (name, given) in enumerate(calls)
    ]
    return Model(messages=iter([*steps, AIMessage("done")]))


def smolagents_model(*scripts):
    steps = iter(scripts)

    class Model(smolagents.Model):
        def generate(self, messages, **options):
            return smolagents.ChatMessage(role="assistant", content=f"<code>\n{next(steps)}\n</code>")

    return Model()


class Adapters(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        for name, content in FILES.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_bytes(content)
        self.ws = transom.Workspace(self.root, hide="secrets/")
        self.addCleanup(self.ws.close)

    def test_openai_agents_in_strict_mode(self):
        tools = transom_tools(self.ws)
        fields = {tool.name: dict.fromkeys(tool.params_json_schema["required"]) for tool in tools}
        self.assertNotIn("repl", fields["run"])
        calls = [
            ("grep", {"pattern": "TODO"}),
            ("run", {"code": "len(glob('*.py'))", "timeout_ms": 0}),
            ("read", {"path": "secrets/k.py"}),
            ("ls", {"paths": [{"path": "src", "depth": None}]}),
            ("read", {"path": "shot.png"}),
        ]
        model = openai_model(*((name, fields[name] | given) for name, given in calls))
        result = asyncio.run(agents.Runner.run(agents.Agent(name="a", model=model, tools=tools), "go"))
        outputs = [item["output"] for item in result.to_input_list() if "output" in item]
        self.assertEqual(outputs[:2], ["src/a.py\n[Skipped 1 binary, 1 denied]\n", "2\n"])
        self.assertIn("not-found", outputs[2])
        self.assertIn("a.py", outputs[3])
        self.assertEqual(
            outputs[4][1]["image_url"], "data:image/png;base64," + base64.b64encode(PNG).decode()
        )

    def test_pydantic_ai_goes_on_after_several_mistakes(self):
        model = pydantic_model(
            ("read", {"path": "secrets/k.py"}),
            ("read", {"path": ".env"}),
            ("read", {"path": "src/a.py", "limt": 1}),
            ("run", {"code": "1", "repl": "shared"}),
            ("read", '{"path": "src/a.py", "line": "3"}'),
            ("read", {"path": "shot.png"}),
        )
        agent = pydantic_ai.Agent(model, toolsets=[TransomToolset(self.ws, ["read", "run"])])
        messages = asyncio.run(agent.run("go")).all_messages()
        returned = [part for one in messages for part in one.parts if isinstance(part, ToolReturnPart)]
        for part, says in zip(
            returned, ["not-found", "access-denied", "no such field", "keeps no"], strict=False
        ):
            self.assertEqual(part.outcome, "failed")
            self.assertIn(says, part.content)
        self.assertEqual(returned[4].content, "3\ty = 2\n")
        self.assertEqual(returned[5].content[1].data, PNG)

    def deep_agent_results(self, *calls, is_async=False):
        agent = deepagents.create_deep_agent(langchain_model(*calls), backend=transom_backend(self.ws))
        task = {"messages": "go"}
        state = asyncio.run(agent.ainvoke(task)) if is_async else agent.invoke(task)
        return [str(one.content) for one in state["messages"] if isinstance(one, ToolMessage)]

    def test_deepagents_reads_the_workspace_and_writes_only_its_scratch(self):
        steps = [
            (("ls", {"path": "/"}), "/src/"),
            (("glob", {"pattern": "*.py"}), "/src/a.py"),
            (("grep", {"pattern": "(a.b)", "output_mode": "content"}), "TODO one"),
            (("read_file", {"file_path": "/src/a.py", "offset": 1, "limit": 1}), "x = 1"),
            (("read_file", {"file_path": "/.env"}), "denied"),
            (("read_file", {"file_path": "/top.py"}), "empty"),
            (("write_file", {"file_path": "/new.txt", "content": "x"}), "read-only"),
            (("edit_file", {"file_path": "/src/a.py", "old_string": "x", "new_string": "z"}), "read-only"),
            (("write_file", {"file_path": "/.scratch/n.txt", "content": "a note"}), "n.txt"),
            (("read_file", {"file_path": "/.scratch/n.txt"}), "a note"),
        ]
        for is_async in (False, True):
            results = self.deep_agent_results(*(call for call, _ in steps), is_async=is_async)
            for result, (_, says) in zip(results, steps, strict=True):
                self.assertIn(says, result)
                self.assertNotIn("/secrets", result)
        on_disk = {str(path.relative_to(self.root)): path for path in self.root.rglob("*") if path.is_file()}
        self.assertEqual({name: path.read_bytes() for name, path in on_disk.items()}, FILES)

    def test_deepagents_protocol(self):
        backend = TransomBackend(self.ws)
        page = backend.read("/src/a.py", offset=1, limit=1)
        facts = (
            page.file_data["content"],
            page.start_line,
            page.end_line,
            page.next_offset,
            page.total_lines,
        )
        self.assertEqual(facts, ("x = 1\n", 2, 2, 2, 3))
        self.assertEqual(backend.read("/src/a.py", offset=-1).end_line, 3)
        self.assertIn("3 lines", backend.read("/src/a.py", offset=3).error)
        self.assertTrue(backend.read("/src/a.py", limit=0).no_lines_requested)
        self.assertEqual(base64.b64decode(backend.read("/shot.png").file_data["content"]), PNG)
        self.assertEqual([found["path"] for found in backend.glob("/*.py").matches], ["/top.py"])
        self.assertEqual([found["path"] for found in backend.glob("/*.py", "/src").matches], ["/src/a.py"])
        self.assertEqual(
            [backend.grep(" = ", max_count=most).truncated for most in (0, 1, 2)], [True, True, False]
        )
        self.assertEqual(backend.grep("todo", glob="*.py", ignore_case=True).matches[0]["path"], "/src/a.py")
        paths = ["/shot.png", "/secrets/k.py", "/.env", "/src", str(self.root / "top.py"), "/../x"]
        downloads = backend.download_files(paths)
        self.assertEqual(downloads[0].content, PNG)
        self.assertEqual(
            [one.error for one in downloads[1:]],
            ["file_not_found", "permission_denied", "is_directory", "file_not_found", "permission_denied"],
        )

    def code_agent(self, *scripts, workspace=None):
        @smolagents.tool
        def owner(path: str) -> str:
            """Who owns a file.

            Args:
                path: The file.
            """
            return {"src/a.py": "core"}[path]

        executor = TransomExecutor(workspace or self.ws)
        return smolagents.CodeAgent(
            [owner], smolagents_model(*scripts), executor=executor, verbosity_level=-1
        )

    def test_smolagents_keeps_variables_calls_tools_and_stops_at_the_answer(self):
        agent = self.code_agent(
            "paths = [m.path for m in grep(word)]\nprint('found')\nlen(paths)",
            "print('before')\nowner('secrets/k.py')",
            "try:\n    final_answer({p: owner(path=p) for p in paths})\nexcept Exception:\n    pass\n1 / 0",
            "final_answer(set(paths))",
        )
        self.assertEqual(agent.run("go", additional_args={"word": "TODO"}), {"src/a.py": "core"})
        first, failed, _ = agent.memory.steps[1:]
        self.assertEqual(first.observations, "Execution logs:\nfound\nLast output from code snippet:\n1")
        self.assertIn("before", failed.observations)
        self.assertRegex(str(failed.error), r"(?s)line 2.*KeyError")
        self.assertEqual(agent.run("again"), "{'src/a.py'}")

    def test_smolagents_agents_share_nothing_and_outlive_a_timeout(self):
        self.code_agent("kept = 1\nfinal_answer(0)").run("go")
        scripts = ["while True: pass", "final_answer(['kept' in globals(), given])"]
        agent = self.code_agent(*scripts, workspace=self.ws.narrow(timeout=2))
        self.assertEqual(agent.run("go", additional_args={"given": 7}), [False, 7])
        self.assertIn("timed-out", str(agent.memory.steps[1].error))

    def test_the_manuals_examples(self):
        page = (PROJECT / "docs/frameworks.md").read_text()
        start, *examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        grep = ("grep", {"pattern": "TODO"})
        models = [pydantic_model(grep), openai_model(grep), langchain_model(grep)]
        models.append(smolagents_model("final_answer(grep('TODO') and 'done')"))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.root)
        for example, model in zip(examples, models, strict=True):
            names = {"model": model}
            exec(start + example, names)
            self.assertEqual(names["answer"], "done")


if __name__ == "__main__":
    unittest.main()
