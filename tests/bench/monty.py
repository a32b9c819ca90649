"""Prints the median milliseconds of a fresh pydantic-monty sandbox, after a pause of so many seconds."""

import statistics
import sys
import time

from pydantic_monty import Monty

times = []
with Monty() as pool:
    for _ in range(200):
        time.sleep(float(sys.argv[1]))
        started = time.perf_counter()
        with pool.checkout() as session:
            session.feed_run("print(1)", print_callback=lambda *_: None)
            times.append(time.perf_counter() - started)
print(statistics.median(times) * 1e3)
