from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str

class CompileError(Exception): ...

class Executable:
    def __init__(
        self,
        text: bytes,
        name: bytes,
        strict_fp: bool,
        cpu: str,
        device: str,
        debug: str,
        derivatives: Sequence[tuple[bool, Sequence[int]]],
        /,
    ): ...
    def call(
        self, arguments: tuple[object, ...], convert: Callable[[int, object], NDArray[Any]], /
    ) -> tuple[NDArray[Any], ...]: ...
    def input_types(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]: ...
    def output_types(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]: ...
    def workspace_bytes(self) -> int: ...
    def remarks(self) -> list[tuple[str, str, str]]: ...

def release_memory() -> None: ...
