"""What a script gets from the program that runs it, and gives back: inputs, functions and a value."""

import builtins
import unicodedata
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import embedder

from transom._headroom import with_headroom
from transom._queries import exception, values

#: The host traps at a longer call.
_CALL_BYTES = 15 << 20

_functions: dict[str, Callable[..., Any]] = {}
_exception_classes: dict[tuple[str, ...], type[Exception]] = {}


def bind(namespace: dict[str, Any]) -> int | None:
    """Makes the run's inputs and functions the script's variables. Gives the limit on its value, if any."""
    while _functions:
        name, function = _functions.popitem()
        if namespace.get(name) is function:
            del namespace[name]
    context = embedder.context()
    for name, text in context.inputs:
        namespace[_variable(name)] = values.loads(text)
    for name in context.functions:
        namespace[_variable(name)] = _functions[_variable(name)] = _function(name)
    limit: int | None = context.value_limit
    return limit


def _variable(name: str) -> str:
    """The parser normalizes a name in the source, so that the micro sign there is a Greek letter."""
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def give(value: object, limit: int) -> None:
    """A value with no JSON form is left out."""
    given: embedder.RunValue
    try:
        given = embedder.RunValue_Json(values.dumps(value, limit))
    except values.TooLargeError, MemoryError:
        given = embedder.RunValue_TooLarge()
    except Exception:
        return
    with_headroom(embedder.set_value, given)


def _function(name: str) -> Callable[..., Any]:
    def call(*arguments: object, **keywords: object) -> Any:
        try:
            listed = values.dumps(arguments, _CALL_BYTES)
            named = values.dumps(keywords, _CALL_BYTES - len(listed)) if keywords else ""
            return values.loads(with_headroom(embedder.call, name, listed, named))
        except TypeError as error:
            failure: Exception = TypeError(f"{name}() takes only JSON values: {error}")
        except values.TooLargeError:
            failure = exception("limit-exceeded", f"the arguments of {name}() are over {_CALL_BYTES} bytes")
        except Err as error:
            failure = _failure(error.value)
        raise failure

    call.__name__ = call.__qualname__ = name
    return call


def _failure(error: Any) -> Exception:
    match error:
        case embedder.CallError_Raised(raised):
            made = (kind := _exception_class(tuple(raised.classes))).__new__(kind)
            made.args = (raised.message,)
            if isinstance(made, SyntaxError):
                made.msg = raised.message
            return made
        case embedder.CallError_NotFound(message):
            return NameError(message)
        case embedder.CallError_InvalidArguments(message):
            return ValueError(message)
    return exception("limit-exceeded", error.value)


def _exception_class(names: tuple[str, ...]) -> type[Exception]:
    """A class with the first name, which an `except` for the nearest built-in class catches."""
    if names not in _exception_classes:
        known = (getattr(builtins, name, None) for name in names)
        bases = (kind for kind in known if isinstance(kind, type) and issubclass(kind, Exception))
        base = next((kind for kind in bases if not issubclass(kind, ExceptionGroup)), RuntimeError)
        name = names[0].replace("\0", "") if names else base.__name__
        # These print more than their one argument, and the message is already what they printed.
        if name != base.__name__ or issubclass(base, (KeyError, UnicodeError)):
            base = type(name, (base,), {"__module__": "builtins", "__str__": Exception.__str__})
        _exception_classes[names] = base
    return _exception_classes[names]
