"""Documents through the package. TRANSOM_TEST_EXTRACTOR names the Rust SDK's example `strings`."""

import gzip
import os
import tempfile
import unittest
from pathlib import Path

import transom


class Documents(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        (self.root / "app.log.gz").write_bytes(gzip.compress(b"kiwi\n"))
        (self.root / "app.so").write_bytes(b"\x7fELF\0\x01\0libkiwi\0")

    def test_the_built_in_extractors_need_no_option(self):
        workspace = transom.Workspace(self.root)
        self.assertEqual(workspace.read("app.log.gz"), "kiwi\n")
        self.assertEqual(gzip.decompress(workspace.read_bytes("app.log.gz")), b"kiwi\n")

    def test_an_embedder_adds_its_own(self):
        workspace = transom.Workspace(self.root, extractors={"*.so": os.environ["TRANSOM_TEST_EXTRACTOR"]})
        self.assertEqual(workspace.read("app.so"), "libkiwi\n")
        with self.assertRaisesRegex(Exception, "the extractor absent.wasm"):
            transom.Workspace(self.root, extractors={"*.so": "absent.wasm"})

    def test_a_forked_child_extracts_too(self):
        workspace = transom.Workspace(self.root, index=False)
        workspace.read("app.log.gz")
        (self.root / "other.gz").write_bytes(gzip.compress(b"pear\n"))
        if (child := os.fork()) == 0:
            status = 1
            try:
                status = int(workspace.read("other.gz") != "pear\n")
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


if __name__ == "__main__":
    unittest.main()
