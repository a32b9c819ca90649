import asyncio
import gc
import inspect
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import weakref
from pathlib import Path
from unittest import mock

import transom

PROJECT = Path(__file__).resolve().parents[3]
SPIN = '(module (memory (export "memory") 1) (func (export "_start") (loop br 0)))'


class Package(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        files = {
            "src/a.py": "# TODO one\n",
            "src/b.py": "x = 1\n",
            "secrets/k.py": "# TODO key\n",
            "README.md": "hi\n",
        }
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        self.ws = transom.Workspace(self.root, hide="secrets/")

    def test_scripts_import_from_the_python_path(self):
        ws = transom.Workspace(self.root / "secrets", python_path=self.root / "src")
        self.assertEqual(ws.run("import b; b.x, glob('*.py')").stdout, "(1, ['k.py'])\n")
        with self.assertRaisesRegex(Exception, "lies in the workspace"):
            transom.Workspace(self.root, python_path=[self.root / "src"])

    def test_total_memory_bounds_the_repls_of_all_workspaces_that_share_it(self):
        first, second = (transom.Workspace(self.root, total_memory=160 << 20) for _ in range(2))
        self.assertEqual(first.run("x = bytearray(70 << 20)", repl="r").stderr, "")
        self.assertEqual(second.run("x = bytearray(70 << 20)", repl="r").stderr, "")
        self.assertIn("167772160 bytes of total memory", first.run("1", repl="r").stderr)

    def test_a_read_passes_waiting_greps_whose_wait_counts_toward_their_deadline(self):
        release = threading.Event()

        def slow_in_src(path, kind):
            release.wait(60 if path == "src" else 0)
            return transom.ALLOW

        ws = transom.Workspace(self.root, index=False, timeout=1)

        async def flood():
            tenants = [ws.narrow(fs_access=slow_in_src) for _ in range(600)]
            greps = [asyncio.ensure_future(tenant.agrep("TODO", "src")) for tenant in tenants]
            await asyncio.sleep(1.1)
            self.assertEqual(await ws.aread("README.md"), "hi\n")
            self.assertFalse(any(grep.done() for grep in greps))
            release.set()
            return await asyncio.gather(*greps, return_exceptions=True)

        self.assertEqual({type(result) for result in asyncio.run(flood())}, {TimeoutError})

    def test_status_gives_the_coverage_of_an_index(self):
        while self.ws.index_status == "building":
            time.sleep(0.01)
        self.assertEqual(self.ws.status["coverage"]["indexed"], 3)
        self.assertEqual(transom.Workspace(self.root, index=False).status, {"index": "off"})

    def python(self, source, **options):
        return subprocess.Popen(
            [sys.executable, "-c", source], cwd=self.root, stdout=subprocess.PIPE, text=True, **options
        )

    def test_rows_and_exceptions_are_those_of_a_script(self):
        questions = [
            "glob('*.py')",
            "grep('TODO', context=1)",
            "grep('.', output_mode='count')",
            "ls(['.', 'src'])",
            "read('README.md')",
            "read('secrets/k.py')",
            "read('src')",
            "grep('(')",
            "glob('*', limit=-1)",
        ]
        show = "try: print(repr({}))\n"
        show += "except Exception as e: print(type(e), e.args[-1:], sorted(vars(e).items()))"
        for question in questions:
            printed = []
            names = {name: getattr(self.ws, name) for name in ("glob", "grep", "ls", "read", "outline")}
            exec(
                show.format(question),
                names | {"print": lambda *parts, to=printed: to.extend(map(str, parts))},
            )
            self.assertEqual(" ".join(printed) + "\n", self.ws.run(show.format(question)).stdout)
        parameters = self.ws.run("import inspect; print(*inspect.signature(grep).parameters)").stdout.split()
        self.assertEqual(parameters, list(inspect.signature(self.ws.grep).parameters))

    def test_a_list_of_paths_a_tail_and_a_near_miss(self):
        found = self.ws.grep(".", [self.root / "src/b.py", "README.md"])
        self.assertEqual([row.path for row in found], ["README.md", "src/b.py"])
        self.assertEqual(self.ws.grep(".", []), [])
        (self.root / "log").write_text("1\n2\n3\n")
        self.assertEqual(
            (self.ws.read("log", line=-2, limit=1), self.ws.read("log", offset=3)), ("2\n", "3\n")
        )
        with self.assertRaisesRegex(PermissionError, 'did you mean "src/a.py"'):
            self.ws.read("/another/machine/src/a.py")

    def test_an_absolute_path_is_the_hosts(self):
        self.assertEqual(self.ws.read(self.root / "README.md"), "hi\n")
        with self.assertRaises(PermissionError) as caught:
            self.ws.read("/README.md")
        self.assertEqual(caught.exception.kind, "outside-root")

    def test_a_hook_binds_queries_and_scripts_and_is_asked_once(self):
        asked = []
        verdicts = {"src/a.py": transom.HIDE, "src/b.py": transom.deny("not yours")}
        tenant = self.ws.narrow(
            fs_access=lambda path, kind: asked.append((path, kind)) or verdicts.get(path, transom.ALLOW)
        )
        self.assertEqual(tenant.glob("*"), ["README.md", "src/b.py"])
        self.assertRaisesRegex(PermissionError, "not yours", tenant.read, "src/b.py")
        self.assertEqual(tenant.run("import os; print(os.listdir('src'))").stdout, "['b.py']\n")
        self.assertEqual(
            sorted(asked), [("README.md", "file"), ("src", "dir"), ("src/a.py", "file"), ("src/b.py", "file")]
        )
        verdicts.clear()
        tenant.refresh()
        self.assertEqual(tenant.glob("*.py"), ["src/a.py", "src/b.py"])

    def test_a_hook_that_raises_or_gives_no_verdict_fails_the_query(self):
        for hook in (lambda path, kind: 1 / 0, lambda path, kind: None, lambda path, kind: True):
            self.assertRaisesRegex(OSError, "hook failed", self.ws.narrow(fs_access=hook).read, "README.md")

    def test_a_policy_component(self):
        built = Path(os.environ["TRANSOM_TEST_POLICY"])
        (self.root / "embargo.wasm").write_bytes(built.read_bytes())
        (self.root / "2999-01-01-launch.md").write_text("soon\n")
        self.assertEqual(self.ws.narrow(policy=self.root / "embargo.wasm").glob("./*"), ["README.md"])

    def test_bad_options_are_refused(self):
        self.assertRaisesRegex(OSError, "cannot be opened", transom.Workspace, self.root / "none")
        self.assertRaisesRegex(ValueError, "leaves the root", transom.Workspace, self.root, hide=["../x"])
        self.assertRaisesRegex(ValueError, "never closed", self.ws.narrow, deny="{")
        self.assertRaisesRegex(ValueError, "language", self.ws.run, "1", "ruby")
        self.assertRaisesRegex(ValueError, "cannot run", self.ws.run, b"\0asm junk")

    def test_a_tenants_rule_that_could_not_work_is_refused(self):
        self.assertRaisesRegex(ValueError, "write `/src`", self.ws.narrow, hide=[self.root / "src"])

    def test_a_tenant_that_holds_its_own_view_is_collected(self):
        class Tenant:
            def hook(self, path, kind):
                return transom.ALLOW

        tenant = Tenant()
        tenant.view = self.ws.narrow(fs_access=tenant.hook)
        self.assertEqual(tenant.view.read("README.md"), "hi\n")
        remains = weakref.ref(tenant)
        del tenant
        gc.collect()
        self.assertIsNone(remains())

    def test_queries_on_two_threads_leave_the_collector_on(self):
        def as_another_query_ends():
            gc.enable()
            return False

        self.addCleanup(gc.enable)
        gc.disable()
        with mock.patch("gc.isenabled", as_another_query_ends):
            self.assertEqual(self.ws.glob("*.md"), ["README.md"])
        self.assertTrue(gc.isenabled())

    def test_a_limit_of_the_sandbox_has_its_facts(self):
        with self.assertRaises(OSError) as caught:
            self.ws.run("1", repl="r" * 257)
        self.assertEqual((caught.exception.limit, caught.exception.value), ("bytes in a repl's name", 256))

    def test_a_query_works_at_exit(self):
        source = "import atexit, transom; atexit.register(lambda: print(transom.Workspace().glob('*.md')))"
        self.assertEqual(self.python(source).communicate(timeout=60)[0], "['README.md']\n")

    def test_runs(self):
        ran = self.ws.run("import sys; print(sys.argv[1], input()); sys.exit(3)", args=["a"], stdin="b\n")
        self.assertEqual(ran[:4], ("exited", 3, "a b\n", ""))
        self.assertEqual(self.ws.run("const n: number = glob('*.py').length; n", "typescript").stdout, "2\n")
        self.assertEqual(self.ws.run(SPIN, "wat", timeout=0.05).outcome, "timed-out")
        self.ws.run("kept = 7", repl="r")
        self.assertEqual(self.ws.run("kept", repl="r").stdout, "7\n")
        self.assertIn("NameError", self.ws.narrow().run("kept", repl="r").stderr)

    def test_tools(self):
        self.assertEqual(
            [tool["name"] for tool in transom.tool_schemas()],
            ["glob", "grep", "ls", "read", "outline", "run"],
        )
        self.assertEqual(self.ws.call_tool("grep", {"pattern": "TODO"}), ("src/a.py\n", False))
        self.assertEqual(self.ws.call_tool("read", '{"path": "README.md"}'), ("1\thi\n", False))
        (run,) = transom.tool_schemas("run", strict=True, repl=False)
        self.assertEqual(run["input_schema"]["required"], list(run["input_schema"]["properties"]))
        self.assertNotIn("repl", run["input_schema"]["properties"])
        self.assertRaisesRegex(ValueError, "no tool `rm`", transom.tool_schemas, ["ls", "rm"])
        for name, arguments, says in [
            ("read", {"path": "secrets/k.py"}, "not found"),
            ("rm", {}, "no tool"),
            ("ls", "{", "JSON"),
        ]:
            reply = self.ws.call_tool(name, arguments)
            self.assertTrue(reply.is_error and says in reply.text, reply)

    def test_async_forms_and_cancelling_one(self):
        started = threading.Event()
        watched = self.ws.narrow(fs_access=lambda path, kind: started.set() or transom.ALLOW)

        async def main():
            self.assertEqual(
                await asyncio.gather(self.ws.aglob("*.md"), self.ws.aread("README.md")),
                [["README.md"], "hi\n"],
            )
            task = asyncio.create_task(watched.arun("ls()\nwhile True: pass", repl="spin"))
            # This thread goes on only because the guest's has released the GIL.
            while not started.is_set():
                await asyncio.sleep(0.01)
            task.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await task
            # A repl's runs take turns, so this one would time out if the guest were still spinning.
            self.assertEqual((await watched.arun("1", repl="spin", timeout=10)).stdout, "1\n")

        asyncio.run(main())

    def test_ctrl_c_stops_a_run(self):
        hook = "lambda path, kind: print('started', flush=True) or transom.ALLOW"
        spin = "read('README.md')\nwhile True: pass"
        source = f"import transom; transom.Workspace(fs_access={hook}, timeout=3600).run({spin!r})"
        child = self.python(
            source, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        self.addCleanup(child.kill)
        self.assertEqual(child.stdout.readline(), "started\n")
        time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        self.assertIn("KeyboardInterrupt", child.communicate(timeout=60)[1])

    def test_a_forked_child_is_current_and_leaves_its_parent_so(self):
        source = f"""if True:
            import os, pathlib, time, transom
            ws = transom.Workspace()
            while ws.index_status == "building": time.sleep(0.01)
            ws.run("1")
            if os.fork() == 0:
                pathlib.Path("new.txt").write_text("kiwi")
                print(len(ws.grep("kiwi")), ws.run({SPIN!r}, "wat", timeout=0.05).outcome, flush=True)
                os._exit(0)
            os.wait()
            print(len(ws.grep("kiwi")))"""
        self.assertEqual(self.python(source).communicate(timeout=120)[0], "1 timed-out\n1\n")

    def test_the_command(self):
        command = [sys.executable, "-m", "transom", "run", "--hide", "secrets/", "-c", "glob('*.py')"]
        self.assertEqual(
            subprocess.check_output(command, cwd=self.root, text=True), "['src/a.py', 'src/b.py']\n"
        )

    def test_the_manuals_examples(self):
        examples = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/python.md").read_text(), re.DOTALL)
        self.assertGreater(len(examples), 2)
        child = self.python("\n".join(examples))
        self.assertIn("src/a.py", child.communicate(timeout=120)[0])
        self.assertEqual(child.returncode, 0)


if __name__ == "__main__":
    unittest.main()
