"""An executor for smolagents' `CodeAgent`, whose code then runs in the sandbox.

The agent's steps share one repl. Its tools stay on the host, and its code calls them as functions.
"""

from collections.abc import Callable
from typing import Any

from smolagents import FinalAnswerTool
from smolagents.local_python_executor import (
    DEFAULT_MAX_LEN_OUTPUT,
    CodeOutput,
    InterpreterError,
    PythonExecutor,
)
from smolagents.utils import truncate_content

from .. import RunResult, Workspace, stubs

_REPL = "smolagents"

#: `final_answer` must end the step, even inside `except Exception`, so it cannot be a plain host function.
_DEFINE_FINAL_ANSWER = """
def final_answer(*arguments, **keywords):
    try:
        _send_final_answer(*arguments, **keywords)
    except TypeError:
        # An answer with no JSON form, such as a set or a date, is sent as it prints.
        _send_final_answer(*map(str, arguments), **{name: str(value) for name, value in keywords.items()})
    raise SystemExit
"""


class TransomExecutor(PythonExecutor):  # type: ignore[misc]
    """Runs one agent's code over `workspace`. Variables, and tools' arguments and results, cross as JSON."""

    def __init__(
        self, workspace: Workspace, *, max_print_outputs_length: int = DEFAULT_MAX_LEN_OUTPUT
    ) -> None:
        # A view of its own has repls of its own, which end with it.
        self._workspace = workspace.narrow()
        self._max_log_length = max_print_outputs_length
        self._tools: dict[str, Callable[..., Any]] = {"final_answer": FinalAnswerTool()}
        self._variables: dict[str, Any] = {}
        self._unsent: dict[str, Any] = {}
        #: The agent looks here for what a failed step had printed.
        self.state = {"_print_outputs": ""}

    @property
    def instructions(self) -> str:
        """What to add to the agent's prompt, so that it knows of the queries."""
        return (
            "Your code runs in a sandbox that can read the workspace, by `open()` or by these functions, "
            "which need no import. It cannot write files or use the network.\n"
            f"```python\n{stubs('python')}```"
        )

    def send_tools(self, tools: dict[str, Callable[..., Any]]) -> None:
        self._tools = {"final_answer": FinalAnswerTool(), **tools}

    def send_variables(self, variables: dict[str, Any]) -> None:
        self._variables |= variables
        self._unsent |= variables

    def __call__(self, code_action: str) -> CodeOutput:
        answers: list[tuple[tuple[Any, ...], dict[str, Any]]] = []
        functions = {name: tool for name, tool in self._tools.items() if name != "final_answer"}
        functions["_send_final_answer"] = lambda *arguments, **keywords: answers.append((arguments, keywords))

        self.state["_print_outputs"] = ""
        # This is a run of its own, so that a traceback has the line numbers that the model wrote.
        setup = self._workspace.run(_DEFINE_FINAL_ANSWER, repl=_REPL, inputs=self._unsent)
        self._check(setup)
        self._unsent = {}
        result = self._workspace.run(code_action, repl=_REPL, functions=functions)
        # The agent shows the last expression itself, so the script's echo of it is dropped.
        self.state["_print_outputs"] = self._shortened(result.stdout.removesuffix(_echo(result)))
        self._check(result)
        logs = self._shortened(self.state["_print_outputs"] + result.stderr)
        if not answers:
            return CodeOutput(output=result.value, logs=logs, is_final_answer=False)
        arguments, keywords = answers[0]
        answer = self._tools["final_answer"](*arguments, **keywords)
        return CodeOutput(output=answer, logs=logs, is_final_answer=True)

    def cleanup(self) -> None:
        """Ends the repl. The agent calls this at the end of its `with` block."""
        self._workspace.end_repl(_REPL)
        self._unsent = dict(self._variables)

    def _check(self, result: RunResult) -> None:
        if result.outcome != "exited":
            self.cleanup()
            lost = "The variables of earlier steps are gone."
            raise InterpreterError(
                self._shortened(f"The code ended as {result.outcome}. {lost}\n{result.stderr}")
            )
        if result.exit_code != 0:
            raise InterpreterError(self._shortened(result.stderr or f"Exit code {result.exit_code}"))

    def _shortened(self, text: str) -> str:
        return str(truncate_content(text, self._max_log_length))


def _echo(result: RunResult) -> str:
    return "" if result.value is None else f"{result.value!r}\n"
