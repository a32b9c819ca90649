import asyncio
import contextvars
import gc
import pickle
import tempfile
import threading
import time
import unittest
import weakref
from pathlib import Path

import transom


class Embedding(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        (self.root / "a.txt").write_text("kiwi\nlime\nplum\n")
        (self.root / "blob").write_bytes(b"\0\xff\x01\x02")
        (self.root / "hidden.txt").write_text("secret\n")
        (self.root / ".env").write_text("KEY=1\n")
        (self.root / "dir").mkdir()
        self.ws = transom.Workspace(self.root, hide="hidden.txt")
        self.addCleanup(self.ws.close)

    def value(self, code, language="python", **options):
        result = self.ws.run(code, language, **options)
        self.assertTrue(result.has_value, result)
        return result.value

    def test_inputs_and_the_value_cross_exactly(self):
        given = {"big": 10**30, "text": '"); x("\n\0é', "nested": [None, True, 1.5, {"k": []}]}
        for language in ("python", "javascript", "typescript"):
            self.assertEqual(self.value("given", language, inputs={"given": given}), given)

    def test_null_is_a_value_and_a_statement_gives_none(self):
        for code, has_value in (("None", True), ("x = 1", False), ("{1, 2}", False)):
            result = self.ws.run(code)
            self.assertEqual((result.exit_code, result.value, result.has_value), (0, None, has_value))
        result = self.ws.run("6 * 7", value=False)
        self.assertEqual((result.stdout, result.has_value), ("42\n", False))

    def test_a_result_is_still_six_fields_and_can_be_pickled(self):
        result = self.ws.run("[1]")
        self.assertEqual(len(result), 6)
        self.assertEqual(pickle.loads(pickle.dumps(result)).value, [1])

    def test_bad_inputs_and_functions_are_refused_with_the_cause(self):
        for options, error, cause in (
            ({"inputs": {"class": 1}}, ValueError, '"class" is a keyword in Python'),
            ({"inputs": {1: 1}}, TypeError, "must be a str"),
            ({"inputs": {"x": {1}}}, TypeError, "the input 'x' must be a JSON value: set"),
            ({"inputs": {"x": float("nan")}}, TypeError, "not finite has no JSON form"),
            ({"inputs": [("x", 1)]}, TypeError, "inputs must be a dict"),
            ({"functions": {"f": 1}}, TypeError, "'f' must be callable"),
            ({"functions": {"a-b": len}}, ValueError, "not an identifier"),
        ):
            with self.assertRaisesRegex(error, cause):
                self.ws.run("1", **options)

    def test_a_function_takes_positional_and_keyword_arguments(self):
        functions = {"f": lambda *arguments, **keywords: [arguments, keywords]}
        self.assertEqual(self.value("f(1, 'a', k=2**70)", functions=functions), [[1, "a"], {"k": 2**70}])

    def test_an_exception_crosses_with_its_class_and_no_host_traceback(self):
        class NoSuchCustomerError(LookupError):
            pass

        def find(name):
            raise NoSuchCustomerError(name)

        caught = "try:\n find('bo')\nexcept LookupError as e:\n r = [type(e).__name__, str(e)]\nr"
        self.assertEqual(self.value(caught, functions={"find": find}), ["NoSuchCustomerError", "bo"])
        result = self.ws.run("find('bo')", functions={"find": find})
        self.assertTrue(result.stderr.endswith("NoSuchCustomerError: bo\n"), result.stderr)
        self.assertNotIn(Path(__file__).name, result.stderr)
        result = self.ws.run("f()", functions={"f": object})
        self.assertIn("TypeError: the result of f() must be a JSON value: object", result.stderr)

    def test_async_functions_work_for_both_kinds_of_caller(self):
        loops = []

        async def double(n):
            loops.append(asyncio.get_running_loop())
            await asyncio.sleep(0)
            return 2 * n

        options = {"functions": {"double": double, "half": lambda n: n // 2}}
        self.assertEqual(self.value("double(double(half(6)))", **options), 12)
        self.assertTrue(loops[0] is loops[1] and loops[0].is_closed())

        async def main():
            self.assertEqual((await self.ws.arun("double(half(6))", **options)).value, 6)
            self.assertIs(loops[-1], asyncio.get_running_loop())
            # A blocking run must not wait for the loop that it blocks.
            self.assertEqual(self.value("double(1)", **options), 2)

        asyncio.run(main())

    def test_a_function_sees_its_callers_context_and_may_use_the_workspace(self):
        user = contextvars.ContextVar("user")
        user.set("ann")

        def inner():
            return [user.get(), self.ws.grep("lime")[0], self.ws.run("f()", functions={"f": lambda: 7}).value]

        name, row, seven = self.value("inner()", functions={"inner": inner})
        self.assertEqual((name, row["path"], row["line"], seven), ("ann", "a.txt", 2, 7))

    def test_the_deadline_ends_a_run_whose_function_hangs(self):
        release, cancelled = threading.Event(), threading.Semaphore(0)
        self.addCleanup(release.set)

        async def forever():
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.release()

        def check(result):
            self.assertEqual((result.outcome, result.stdout), ("timed-out", "calling\n"))

        async def main():
            check(await self.ws.arun("print('calling'); f()", functions={"f": forever}, timeout=1))
            self.assertTrue(await asyncio.to_thread(cancelled.acquire, timeout=30))

        for function in (release.wait, forever):
            check(self.ws.run("print('calling'); f()", functions={"f": function}, timeout=1))
        self.assertTrue(cancelled.acquire(timeout=30))
        asyncio.run(main())

    def test_on_output_sees_bytes_while_the_script_runs(self):
        seen = []
        code = "import sys\nsys.stdout.buffer.write(b'\\xff')\nprint(count(), file=sys.stderr, end='')"
        result = self.ws.run(
            code, functions={"count": lambda: len(seen)}, on_output=lambda *part: seen.append(part)
        )
        self.assertEqual(seen, [("stdout", b"\xff"), ("stderr", b"1")])
        self.assertEqual((result.stdout_bytes, result.stderr_bytes, result.stdout), (b"\xff", b"1", "\ufffd"))

    def test_an_exception_in_on_output_ends_the_run_and_reaches_the_caller(self):
        with self.assertRaises(ZeroDivisionError):
            self.ws.run("print(1)\nwhile True: pass", on_output=lambda *_: 1 / 0)

    def test_a_tenants_limits_only_tighten_and_hold_for_tools(self):
        tenant = self.ws.narrow(timeout=0.5).narrow(timeout=60)
        self.assertIn("time limit of 500ms", tenant.run("while True: pass", timeout=60).stderr)
        self.assertIn("time limit of 500ms", tenant.call_tool("run", {"code": "while True: pass"}).text)
        slow = tenant.narrow(fs_access=lambda *_: time.sleep(0.3) or transom.ALLOW)
        self.assertIn("timed-out", slow.call_tool("glob", {"pattern": "*"}).text)

        tenant, code = self.ws.narrow(memory=64 << 20).narrow(memory=1 << 30), "x = bytearray(100 << 20)"
        self.assertEqual(self.ws.run(code).exit_code, 0)
        self.assertIn("limit of 67108864 bytes", tenant.run(code, memory=1 << 30).stderr)
        self.assertIn("limit of 67108864 bytes", tenant.call_tool("run", {"code": code}).text)

    def test_audit_events_carry_the_label_and_the_runs_id(self):
        outer, inner = [], []
        acme = self.ws.narrow(label="acme", audit=outer.append)
        ann = acme.narrow(label="ann", audit=inner.append)
        acme.glob("*")
        ann.run(
            "f(1, k=2); read('hidden.txt')",
            functions={"f": lambda n, k: "a result"},
            inputs={"x": "an input"},
        )
        ann.call_tool("run", {"code": "1"})
        ann.call_tool("grep", {})
        self.assertEqual(outer[1:], inner)
        self.assertEqual(
            [(event["label"], event["by"], event["request"]["op"], event["outcome"]) for event in outer],
            [
                ("acme", "client", "glob", "ok"),
                ("acme/ann", "guest", "call", "ok"),
                ("acme/ann", "guest", "read", "not-found"),
                ("acme/ann", "client", "run", "exited"),
                ("acme/ann", "client", "run", "exited"),
                ("acme/ann", "client", "grep", "invalid-request"),
            ],
        )
        call = {"op": "call", "function": "f", "arguments": "[1]", "keywords": '{"k":2}'}
        self.assertEqual((inner[0]["request"], inner[2]["refused"]), (call, ["hidden.txt"]))
        first, second = inner[0]["run"], inner[3]["run"]
        self.assertNotEqual(first, second)
        self.assertEqual([event.get("run") for event in outer], [None, first, first, first, second, None])
        self.assertNotRegex(str(outer), "a result|an input")

    def test_a_call_that_never_returns_is_audited(self):
        events, release = [], threading.Event()
        self.addCleanup(release.set)
        self.ws.narrow(audit=events.append).run("f()", functions={"f": release.wait}, timeout=1)
        self.assertEqual(
            [(e["request"]["op"], e["outcome"]) for e in events],
            [("call", "timed-out"), ("run", "timed-out")],
        )

    def test_an_answer_is_withheld_if_the_audit_fails(self):
        tenant = transom.Workspace(self.root, audit=lambda event: 1 / 0)
        for ask in (tenant.read, tenant.read_bytes, lambda path: tenant.run(f"read({path!r})")):
            with self.assertRaisesRegex(OSError, "could not be logged"):
                ask("a.txt")
        reply = tenant.call_tool("read", {"path": "a.txt"})
        self.assertTrue(reply.is_error and "could not be logged" in reply.text)

    def test_a_failure_is_withheld_too_if_the_audit_fails(self):
        tenant = self.ws.narrow(audit=lambda event: 1 / 0)
        for ask in (tenant.read, tenant.read_bytes):
            self.assertRaisesRegex(OSError, "could not be logged", ask, "a.text")

    def test_a_script_cannot_pass_on_what_was_not_logged(self):
        def audit(event):
            if event["by"] == "guest":
                lost.append(event["request"]["op"])
                raise OSError("the disk is full")

        tenant = self.ws.narrow(audit=audit)
        for op, first in (("read", "read('a.txt')"), ("call", "get()")):
            lost, passed = [], []
            with self.assertRaisesRegex(OSError, "could not be logged"):
                tenant.run(
                    f"x = {first}; print(x, flush=True); send(x)",
                    functions={"get": lambda: "kiwi", "send": passed.append},
                    on_output=lambda _, data, passed=passed: passed.append(data),
                    repl="r",
                )
            self.assertEqual((lost, passed), ([op], []))
            self.assertIn("NameError", tenant.run("x", repl="r").stderr)

    def test_a_run_that_closing_stops_is_audited(self):
        events = []
        outer = self.ws.narrow(audit=events.append)
        result = outer.narrow().run("close()\nwhile True: pass", functions={"close": outer.close})
        self.assertEqual(result.outcome, "cancelled")
        self.assertEqual([event["request"]["op"] for event in events], ["call", "run"])

    def test_a_tool_call_that_is_not_json_is_audited(self):
        events = []
        tenant = self.ws.narrow(audit=events.append)
        self.assertIn("not a JSON object", tenant.call_tool("read", '{"path": ').text)
        self.assertIn("values in a request", tenant.call_tool("grep", {"glob": [""] * 200_000}).text)
        self.assertEqual(
            [(event["request"]["op"], event["outcome"]) for event in events],
            [("read", "invalid-request"), ("grep", "limit-exceeded")],
        )

    def test_a_tenant_whose_audit_holds_it_is_collected(self):
        class Service:
            def audit(self, event):
                pass

        service = Service()
        service.tenant = self.ws.narrow(audit=service.audit)
        service.tenant.run("f()", functions={"f": service.__repr__}, repl="r")
        alive = weakref.ref(service)
        del service
        gc.collect()
        self.assertIsNone(alive())

    def test_read_bytes_obeys_the_policy(self):
        events = []
        tenant = self.ws.narrow(audit=events.append)
        self.assertEqual(tenant.read_bytes("blob"), b"\0\xff\x01\x02")
        self.assertEqual(tenant.read_bytes(self.root / "blob", offset=1, limit=2), b"\xff\x01")
        self.assertEqual(asyncio.run(tenant.aread_bytes("blob", offset=9)), b"")
        for path, error in ((".env", PermissionError), ("dir", IsADirectoryError), ("../x", PermissionError)):
            self.assertRaises(error, tenant.read_bytes, path)
        with self.assertRaisesRegex(OSError, "limit of 3 bytes in one read"):
            tenant.narrow(memory=3).read_bytes("blob")

        def refusal():
            with self.assertRaises(FileNotFoundError) as raised:
                tenant.read_bytes("hidden.txt")
            return str(raised.exception), vars(raised.exception)

        while_hidden = refusal()
        self.assertEqual((events[-1]["request"]["op"], events[-1]["refused"]), ("read_bytes", ["hidden.txt"]))
        (self.root / "hidden.txt").unlink()
        self.assertEqual(while_hidden, refusal())

    def test_read_page_gives_its_paging_facts(self):
        page = self.ws.read_page("a.txt", line=2, limit=1)
        self.assertEqual((page.path, page.text, page.truncated, page.next_line), ("a.txt", "lime\n", True, 3))
        page = asyncio.run(self.ws.aread_page("a.txt", line=3))
        self.assertEqual(
            (page.text, page.truncated, page.next_line, page.total_lines), ("plum\n", False, None, 3)
        )

    def test_end_repl_ends_only_this_tenants_repl_of_that_name(self):
        other = self.ws.narrow()
        for tenant, name in ((self.ws, "a"), (self.ws, "b"), (other, "a")):
            tenant.run("x = 1", repl=name)
        self.assertEqual([self.ws.end_repl("a"), self.ws.end_repl("a")], [True, False])
        self.assertIn("NameError", self.ws.run("x", repl="a").stderr)
        self.assertEqual([self.ws.run("x", repl="b").value, other.run("x", repl="a").value], [1, 1])

    def test_the_stubs_are_shipped(self):
        self.assertIn("def grep(", transom.stubs())
        self.assertIn("export function grep(", transom.stubs("javascript"))
        self.assertRaisesRegex(ValueError, "must be python", transom.stubs, "wat")


if __name__ == "__main__":
    unittest.main()
