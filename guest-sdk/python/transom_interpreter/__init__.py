"""The Python interpreter component. Importing it, at build time, makes the snapshot."""

from . import script, snapshot


class WitWorld:
    def evaluate(self, source: str, arguments: list[str]) -> int:
        return script.run(source, arguments) if arguments else script.rehearse()


snapshot.prepare()
