"""The Python interpreter component. Importing this, at build time, makes the snapshot that each run starts from."""

from . import script, snapshot


class WitWorld:
    def evaluate(self, source: str, arguments: list[str]) -> int:
        return script.run(source, arguments) if arguments else script.rehearse()


snapshot.prepare()
