import asyncio
import gc
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import unittest
import weakref
from pathlib import Path

import transom

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


class Files:
    """A provider over a dict, which notes each call."""

    def __init__(self, files):
        self.files, self.calls = files, []

    def list(self, path):
        self.calls.append(f"list {path}")
        prefix = f"{path}/" if path else ""
        below = [name.removeprefix(prefix) for name in self.files if name.startswith(prefix)]
        return ["".join(name.partition("/")[:2]) for name in below]

    def read(self, path):
        self.calls.append(f"read {path}")
        return self.files[path]


def paths(matches):
    return [match.path for match in matches]


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=600, check=True
    )


class Mounts(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name).resolve()
        (self.dir / "a.md").write_text("word on disk\n")

    def test_one_query_spans_every_kind_of_storage(self):
        git = ["git", "-C", self.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
            subprocess.run([*git, *command], check=True, env={"PATH": os.environ["PATH"]})
        (self.dir / "a.md").write_text("word edited\n")
        mounts = {
            "repo": self.dir,
            "v1": transom.Git(self.dir, "HEAD"),
            "docs": {"a.md": "word é", "d/b.md": b"word bytes"},
            "kb": Files({"faq/x.md": "word row"}),
        }
        ws = transom.Workspace(mounts=mounts)
        found = [(match.path, match.text[5:]) for match in ws.grep("word")]
        expected = [("docs/a.md", "é"), ("docs/d/b.md", "bytes"), ("kb/faq/x.md", "row")]
        self.assertEqual(found, [*expected, ("repo/a.md", "edited"), ("v1/a.md", "on disk")])
        self.assertEqual(ws.read(self.dir / "a.md"), "word edited\n")
        ran = ws.run("print(open('/kb/faq/x.md').read(), read('docs/d/b.md'))")
        self.assertEqual(ran.stdout, "word row word bytes\n")
        with self.assertRaisesRegex(OSError, "nowhere"):
            transom.Workspace(mounts={"v1": transom.Git(self.dir, "nowhere")})

    def test_there_is_a_root_beside_mounts_only_if_one_is_given(self):
        self.assertEqual(transom.Workspace(mounts={}).glob("**"), [])
        self.assertEqual(transom.Workspace(self.dir, mounts={"m": {"b": ""}}).glob("**"), ["a.md", "m/b"])

    def test_bad_mounts_are_refused_with_the_cause(self):
        class Async(Files):
            async def read(self, path):
                return ""

        for mounts, error, says in [
            (None, TypeError, "a root or mounts"),
            (["m"], TypeError, "dict of names"),
            ({"m": 7}, TypeError, "the mount 'm' must be"),
            ({"m": {"a": None}}, TypeError, "content of 'a'"),
            ({"m": {"../a": ""}}, ValueError, r"`\.\.`"),
            ({"m": {"a": "", "a/b": ""}}, ValueError, "both a file and a directory"),
            ({"m": Async({})}, TypeError, "async"),
            ({"a/b": {}}, OSError, "mount's name"),
        ]:
            with self.assertRaisesRegex(error, says):
                transom.Workspace(None, mounts=mounts)
        with self.assertRaisesRegex(OSError, "bytes of total memory"):
            transom.Workspace(mounts={"m": {"a": bytes(200 << 20)}}, total_memory=160 << 20)

    def test_the_next_query_sees_an_update_or_a_change(self):
        for index in (False, True):
            kb = Files({"faq/x.md": "old", "faq/y.md": "old"})
            ws = transom.Workspace(mounts={"docs": {"a.md": "old"}, "kb": kb}, index=index)
            self.assertEqual(len(ws.grep("old")), 3)
            kb.calls.clear()
            kb.files["faq/x.md"] = "new"
            self.assertEqual((ws.grep("new"), kb.calls), ([], []))
            ws.update("docs", {"a.md": None, "b.md": b"new"})
            ws.changed("kb", ["faq/x.md"])
            self.assertEqual(paths(ws.grep("new")), ["docs/b.md", "kb/faq/x.md"])
            self.assertEqual(kb.calls, ["list faq", "read faq/x.md"])
            kb.files.clear()
            ws.changed("kb")
            self.assertEqual(ws.glob("**"), ["docs/b.md"])
        with self.assertRaisesRegex(ValueError, "not the mount of files in memory"):
            ws.update("kb", {})
        with self.assertRaisesRegex(ValueError, "not the mount of a provider"):
            ws.changed("docs")

    def test_a_wrong_answer_is_a_failure_and_never_an_empty_one(self):
        entry = transom.ProviderEntry
        wrong = [None, "ab", {"a": "dir"}, [7], [entry("a", "pipe")], [entry("a", "file", float("nan"))]]
        cases = [("list", answer, "kb") for answer in [*wrong, itertools.repeat(entry("a"))]]
        for method, answer, skipped in [*cases, ("read", None, "kb/a"), ("read", 7, "kb/a")]:
            kb = Files({"a": "word"})
            setattr(kb, method, lambda path, answer=answer: answer)
            ws = transom.Workspace(mounts={"kb": kb}, timeout=600)
            self.assertEqual(ws.grep("word").skipped, [transom.Skip("unreadable", 1, [skipped])])
            delattr(kb, method)
            self.assertEqual(paths(ws.grep("word")), ["kb/a"])

    def test_an_exception_goes_only_to_the_log(self):
        source = """if True:
            import transom
            class Broken:
                def list(self, path): return ["a"]
                def read(self, path): raise RuntimeError("password")
            print(transom.Workspace(mounts={"kb": Broken()}).call_tool("read", {"path": "kb/a"}).text)"""
        ran = python("-c", source)
        self.assertIn("its provider failed", ran.stdout)
        self.assertEqual(("password" in ran.stdout, "password" in ran.stderr), (False, True))

    def test_entries_have_times_and_bad_names_are_skipped(self):
        kb = Files({"a": "word"})
        kb.list = lambda path: [transom.ProviderEntry("a", modified=5.5), "../", "x/y", "\ud800"]
        ws = transom.Workspace(mounts={"kb": kb})
        self.assertEqual([(row.path, row.size, row.modified_ms) for row in ws.ls("kb")], [("kb/a", 4, 5500)])
        self.assertEqual([skip[:2] for skip in ws.grep("word").skipped], [("bad-name", 3)])

    def test_calls_are_parallel_and_end_at_the_deadline(self):
        kb, together = Files({f"{number}": "word" for number in range(20)}), threading.Barrier(20)
        kb.read = lambda path: f"word {together.wait(60)}"
        self.assertEqual(len(transom.Workspace(mounts={"kb": kb}).grep("word")), 20)
        release = threading.Event()
        self.addCleanup(release.set)
        kb.read = lambda path: str(release.wait())
        with self.assertRaises(TimeoutError):
            transom.Workspace(mounts={"kb": kb}, timeout=0.2).grep("word")

    def test_a_repl_is_not_held_past_its_deadline_by_a_provider(self):
        kb, release = Files({"a": "word"}), threading.Event()
        self.addCleanup(release.set)
        ws = transom.Workspace(mounts={"kb": kb})
        self.assertEqual(ws.run("read('kb/a')", repl="r").exit_code, 0)
        kb.list = lambda path: [str(release.wait())]
        ws.changed("kb")
        self.assertEqual(ws.run("1", repl="r", timeout=0.3).outcome, "timed-out")

    def test_a_tenants_root_has_no_way_up_and_asks_about_no_other_tenant(self):
        kb = Files(
            {"alice/a.md": "word", "alice/b.md": "word", "alice/link": "../bob/c.md", "bob/c.md": "word"}
        )
        plain = kb.list
        link = transom.ProviderEntry("link", "symlink")
        kb.list = lambda path: [link if name == "link" else name for name in plain(path)]
        ws = transom.Workspace(mounts={"kb": kb})
        alice = ws.narrow(root="kb/alice", hide="/b.md")
        self.assertEqual(paths(alice.grep("word")), ["a.md"])
        self.assertEqual(alice.run("import os; print(os.listdir('/'))").stdout, "['a.md', 'link']\n")
        self.assertRaises(PermissionError, alice.read, "../bob/c.md")
        self.assertRaises(FileNotFoundError, alice.read, "link")
        self.assertEqual(sorted(kb.calls), ["list ", "list alice", "read alice/a.md", "read alice/link"])
        self.assertEqual(ws.read("kb/alice/link"), "word")
        self.assertRaises(FileNotFoundError, ws.narrow, root="kb/carol")
        self.assertRaisesRegex(ValueError, "must name a directory", ws.narrow, root="")

    def test_policy_files_can_be_ordinary_files(self):
        mounts = {"up": {"alice/transom.toml": "not toml", "alice/a.md": "word"}}
        self.assertEqual(transom.Workspace(mounts=mounts).grep("word").skipped[0].reason, "denied")
        uploads = transom.Workspace(mounts=mounts, policy_files=False)
        self.assertEqual(uploads.glob("**"), ["up/alice/a.md", "up/alice/transom.toml"])

    def test_closing_ends_a_view_and_those_narrowed_from_it(self):
        with transom.Workspace(self.dir, fs_access=lambda path, kind: transom.ALLOW) as ws:
            with ws.narrow() as first:
                inner = first.narrow().narrow()
            second = ws.narrow()
            self.assertEqual([view.closed for view in (ws, first, inner, second)], [False, True, True, False])
            self.assertEqual(second.glob("*"), ["a.md"])
        ws.close()
        for view in (ws, second):
            uses = [(view.glob, "*"), (view.run, "1"), (view.call_tool, "ls", {}), (view.narrow,)]
            for use in [*uses, (view.update, "m", {}), (asyncio.run, view.aread("a.md"))]:
                self.assertRaisesRegex(ValueError, "the workspace is closed", *use)

    def test_closing_stops_a_query_under_way(self):
        kb, release = Files({"a": "word"}), threading.Event()
        self.addCleanup(release.set)
        ws = transom.Workspace(mounts={"kb": kb})
        kb.read = lambda path: str((ws.close(), release.wait()))
        self.assertRaises(InterruptedError, ws.narrow().grep, "word")

    def test_closing_gives_memory_back_though_a_repl_and_a_view_held_it(self):
        def open_large():
            return transom.Workspace(
                mounts={"m": {"a": bytes(300 << 20)}}, total_memory=512 << 20, index=False
            )

        sharing_its_sandbox = transom.Workspace(mounts={}, total_memory=512 << 20)
        sharing_its_sandbox.run("1")
        ws = open_large()
        tenant = ws.narrow(root="m")
        self.assertEqual(tenant.run("x = 1", repl="r").stderr, "")
        self.assertEqual(ws.narrow(root="m").run("x = 1", repl="of a dropped view").stderr, "")
        self.assertRaisesRegex(OSError, "total memory", open_large)
        ws.close()
        self.assertEqual(open_large().glob("**"), ["m/a"])

    def test_a_provider_that_holds_its_workspace_is_collected(self):
        kb = Files({"a": "word"})
        kb.workspace = transom.Workspace(mounts={"kb": kb})
        self.assertEqual(kb.workspace.read("kb/a"), "word")
        remains = weakref.ref(kb)
        del kb
        gc.collect()
        self.assertIsNone(remains())

    @unittest.skipUnless(sys.platform == "linux", "it counts through /proc")
    def test_a_thousand_workspaces_share_threads_and_inotify_and_give_them_back(self):
        source = """if True:
            import contextlib, os, sys, time, transom
            class One:
                def list(self, path): return ["a"]
                def read(self, path): return "word"
            def costs():
                links = []
                for fd in os.listdir("/proc/self/fd"):
                    with contextlib.suppress(OSError): links.append(os.readlink(f"/proc/self/fd/{fd}"))
                threads = len(os.listdir("/proc/self/task"))
                return threads, sum("inotify" in link for link in links), len(links)
            opened, before = [], costs()
            for number in range(1000):
                mounts = {"m": {"a": "word"}, "kb": One()}
                opened.append(transom.Workspace(sys.argv[1] if number % 4 == 0 else None, mounts=mounts))
                assert len(opened[-1].grep("word")) >= 2
            while any(ws.index_status != "ready" for ws in opened): time.sleep(0.01)
            print(*costs()[:2])
            for ws in opened: ws.close()
            # One thread is the package's own, for calls from the main thread.
            while costs()[1:] != before[1:] or costs()[0] > before[0] + 2: time.sleep(0.01)"""
        threads, instances = map(int, python("-c", source, self.dir).stdout.split())
        self.assertEqual((threads < 50, instances), (True, 1), threads)

    def test_the_sqlite_example(self):
        printed = python(EXAMPLES / "sqlite_tenants.py").stdout.splitlines()
        expected = ["[('faq/refunds.md', 'Refunds take 5 days.')]", "['faq/refunds.md', 'news/may.md']"]
        self.assertEqual(printed, expected)


if __name__ == "__main__":
    unittest.main()
