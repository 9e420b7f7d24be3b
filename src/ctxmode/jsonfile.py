"""JSON and JSON Lines files as people save them, read so that an error can name its line."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ctxmode.errors import CtxmodeError

_GZIP = b"\x1f\x8b"
_BLANK = re.compile(r"[\s\ufeff]*")  # joining files leaves byte order marks between their lines
_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class Source(NamedTuple):
    """A file's name and text."""

    path: str
    text: str

    def __repr__(self) -> str:
        return f"Source({self.path!r})"


class Node(NamedTuple):
    """A value, and where it stands: ``steps`` lead to it from the top-level value that begins at ``start``."""

    value: Any
    source: Source
    start: int
    steps: tuple[str | int, ...] = ()

    def child(self, step: str | int) -> "Node":
        return Node(self.value[step], self.source, self.start, (*self.steps, step))

    def children(self) -> list["Node"]:
        """The items of a list, or the values of an object."""
        return [self.child(step) for step in (self.value if type(self.value) is dict else range(len(self.value)))]

    @property
    def where(self) -> str:
        """The file and line. It is worked out when asked for, in time linear in the file."""
        text, position = self.source.text, self.start
        for step in self.steps:
            position = _position_of(step, text, position)
        line = text.count("\n", 0, position) + 1
        return f"{self.source.path}, line {line}"

    def error(self, problem: object) -> CtxmodeError:
        return CtxmodeError(f"{self.where}: {problem}")


def read_nodes(path: str | PathLike[str]) -> list[Node]:
    """The top-level values of a UTF-8 file, gzipped or not. There is at least one."""
    nodes = list(_parse(Source(str(path), _read(path))))
    if not nodes:
        raise CtxmodeError(f"{path} is empty. Check the path.")
    return nodes


def _read(path: str | PathLike[str]) -> str:
    try:
        data = Path(path).read_bytes()
        data = gzip.decompress(data) if data.startswith(_GZIP) else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CtxmodeError(f"{path} is a damaged or unfinished gzip file. Copy or compress it again.") from None
    except OSError as error:
        raise CtxmodeError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        if (stray := data.find(b"\0")) < 0:  # UTF-16 has them, and would otherwise pass for UTF-8
            return data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        stray = error.start
    line = data.count(b"\n", 0, stray) + 1
    raise CtxmodeError(f"{path}, line {line}: This is not UTF-8 text. Save the file again with the encoding UTF-8.")


def _parse(source: Source) -> Iterator[Node]:
    text = source.text
    position = _skip(_BLANK, text, 0)
    while position < len(text):
        place = Node(None, source, position)
        try:
            value, position = _decode(text, position)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise place.error(f"What starts here is not valid JSON ({fault}). Correct it.") from None
        except (RecursionError, ValueError):
            raise place.error("This JSON is nested too deeply, or has too long a number. Simplify it.") from None
        yield place._replace(value=value)
        position = _skip(_BLANK, text, position)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _position_of(step: str | int, text: str, position: int) -> int:
    """Where an item or a key's value begins, in the list or object that opens at ``position``."""
    position, index = _skip(_BETWEEN, text, position + 1), 0
    while index != step:
        value, position = _decode(text, position)
        position = _skip(_BETWEEN, text, position)
        if index % 2 == 0 and isinstance(step, str) and value == step:
            break
        index += 1
    return position
