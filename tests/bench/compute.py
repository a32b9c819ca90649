"""Times what scripts typically compute. Each line has a job and its best of three runs, in milliseconds."""

import ast
import csv
import io
import json
import re
import time
from collections import Counter

WORDS = [f"word{n * 7919 % 1009}" for n in range(20_000)]
RECORDS = [
    {"id": n, "name": word, "tags": [word, "x"], "score": n / 7} for n, word in enumerate(WORDS[:4000])
]
SOURCE = "\n".join(f"def f{n}(a, b=1):\n    return [a + x for x in b if x > {n}]" for n in range(300))
TABLE = "\n".join(f'{n},"{word}",{n / 7}' for n, word in enumerate(WORDS))


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def group():
    groups = {}
    for n, word in enumerate(WORDS):
        groups.setdefault(word.upper().partition("D")[2], []).append(f"{word}:{n}")
    return sorted(groups.items(), key=lambda item: -len(item[1])), Counter(WORDS).most_common(3)


JOBS = {
    "Calls": lambda: fibonacci(25),
    "Arithmetic": lambda: sum(n * n % 7 for n in range(200_000)),
    "Dicts and strings": group,
    "JSON": lambda: json.loads(json.dumps(RECORDS)),
    "Regex": lambda: re.findall(r"(\d+),\"(\w+)\"", TABLE),
    "CSV": lambda: sum(float(row[2]) for row in csv.reader(io.StringIO(TABLE))),
    "Syntax trees": lambda: sum(1 for _ in ast.walk(ast.parse(SOURCE))),
}

for name, job in JOBS.items():
    times = []
    for _ in range(3):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    print(f"{name}\t{min(times) * 1e3}")
