"""Prints the microseconds of a script's call of a host's function: a line for each kind, ours and monty's.

Each figure is the median time of a run with many calls, less that of a run with none, for each call.
"""

import asyncio
import statistics
import time

from pydantic_monty import AsyncMonty, Monty

import transom

#: By default, monty allows a thousand in a run.
CALLS = 900
ROUNDS = 21
ROW = {"id": 7, "name": "kiwi", "tags": ["fruit", "green"], "price": 0.5}


def add(a, b):
    return a + b


def lookup(name, *, limit):
    return [ROW] * limit


async def add_later(a, b):
    return a + b


FUNCTIONS = {"add": add, "lookup": lookup, "add_later": add_later}


def loop(call, count):
    return f"n = 0\nfor i in range({count}):\n    {call}\n    n += 1\nn"


async def cost(run, call):
    times = {0: [], CALLS: []}
    for _ in range(ROUNDS):
        for count, taken in times.items():
            started = time.perf_counter()
            assert await run(loop(call, count)) == count
            taken.append(time.perf_counter() - started)
    return (statistics.median(times[CALLS]) - statistics.median(times[0])) / CALLS * 1e6


async def main():
    workspace = transom.Workspace(mounts={})

    async def ours(code):
        return workspace.run(code, functions=FUNCTIONS).value

    async def ours_async(code):
        return (await workspace.arun(code, functions=FUNCTIONS)).value

    async def theirs(code):
        with pool.checkout() as session:
            return session.feed_run(code, external_lookup=FUNCTIONS)

    async def theirs_async(code):
        async with async_pool.checkout() as session:
            return await session.feed_run(code, external_lookup=FUNCTIONS)

    with Monty() as pool:
        for label, call in (
            ("Two integers", "add(i, 1)"),
            ("A keyword, and ten rows back", "lookup('kiwi', limit=10)"),
        ):
            print(label, await cost(ours, call), await cost(theirs, call), sep="\t")
    async with AsyncMonty() as async_pool:
        for label, call, awaited in (
            ("Two integers, from asyncio", "add(i, 1)", "add(i, 1)"),
            ("An async function, from asyncio", "add_later(i, 1)", "await add_later(i, 1)"),
        ):
            print(label, await cost(ours_async, call), await cost(theirs_async, awaited), sep="\t")


asyncio.run(main())
