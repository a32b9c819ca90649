"""Serves `transom call`'s requests through the package, so that the contract's cases can run on it.

Each request comes with all its fields. The answer has those that the package's rows and lists
carry, and marks the rest as unknown.
"""

import argparse
import json
import sys

import transom

UNKNOWN = "$UNKNOWN"


def page(rows, **fields):
    skipped = [skip._asdict() for skip in rows.skipped] or None
    paging = dict.fromkeys(["applied_limit", "applied_offset", "next_offset"], UNKNOWN)
    return (
        fields
        | paging
        | {
            "truncated": rows.truncated,
            "next_cursor": rows.next_cursor,
            "skipped": skipped,
            "hint": rows.hint,
        }
    )


def answer(workspace, op, request):
    if op == "status":
        return {"index": workspace.index_status}
    if op == "read_page":
        return workspace.read_page(**request)._asdict()
    if op == "read_bytes":
        return workspace.read_bytes(**request).hex()
    if op == "run":
        result = workspace.run(**request)
        return result._asdict() | {"value": result.value}
    if op == "grep" and request["output_mode"] is None:
        wants_lines = any(request[name] for name in ("context", "before", "after", "only_matching"))
        request["output_mode"] = "content" if wants_lines else "files_with_matches"
    if op == "ls":
        listings = workspace.ls(request.pop("paths") or ["."], **request)
        return {
            "listings": [
                page(rows, path=rows.path, entries=[row._asdict() for row in rows]) for rows in listings
            ]
        }
    if op == "outline":
        rows = workspace.outline(request.pop("path") or ".", **request)
        return page(rows, symbols=[row._asdict() for row in rows])
    rows = getattr(workspace, op)(**request)
    if op == "read":
        return dict.fromkeys(
            ["path", "lossy", "clipped", "truncated", "next_line", "total_lines"], UNKNOWN
        ) | {"text": rows}
    mode = request.get("output_mode")
    if mode in ("content", "count"):
        return page(
            rows, mode=mode, **{"matches" if mode == "content" else "counts": [row._asdict() for row in rows]}
        )
    return page(rows, mode=mode, filenames=rows, num_files=len(rows))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--root")
    for flag in ("--hide", "--deny", "--allow"):
        parser.add_argument(flag, action="append", default=[])
    workspace = transom.Workspace(**vars(parser.parse_args()))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            envelope = [True, answer(workspace, request.pop("op"), request), None]
        except (OSError, ValueError) as error:
            envelope = [False, getattr(error, "strerror", None) or str(error), error.kind]
        print(json.dumps(envelope), flush=True)


main()
