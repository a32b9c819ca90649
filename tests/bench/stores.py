"""The Python column of the benchmark's small stores. It prints one figure for each row."""

import statistics
import time

import transom


def document(path):
    return f"The needle of {path}.\n" + "Some words of an ordinary line of text.\n" * 50


class Slow:
    def __init__(self):
        self.calls = []

    def wait(self, path):
        self.calls.append(path)
        time.sleep(0.005)

    def list(self, path):
        self.wait(path)
        return [f"{number}.md" for number in range(20)] if path else [f"d{number}/" for number in range(100)]

    def read(self, path):
        self.wait(path)
        return document(path)


def grep_ms(open_workspace, word, expected):
    started = time.perf_counter()
    workspace = open_workspace()
    assert len(workspace.grep(word)) == expected
    return (time.perf_counter() - started) * 1e3


provider = Slow()
with transom.Workspace(mounts={"kb": provider}) as provided:
    for word, expected in [("needle", 2000), ("absent", 0)]:
        print(grep_ms(lambda: provided, word, expected), len(provider.calls))
        provider.calls.clear()

files = {path: document(path) for path in (f"d{number // 20}/{number}.md" for number in range(1000))}
times = [grep_ms(lambda: transom.Workspace(mounts={"docs": files}), "needle of d7/", 20) for _ in range(51)]
print(statistics.median(times))
