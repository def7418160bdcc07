"""One LiteRT graph on one thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ai_edge_litert.interpreter import Interpreter

from streamasym.core.arrays import Floats


class Graph:
    """Tensors are copied in and out.

    LiteRT refuses to run while a view of its memory is alive, and a profiler such as Dask's keeps old variables alive.
    """

    def __init__(self, model: bytes) -> None:
        with _quiet_native_log():
            self._interpreter = Interpreter(model_content=model, num_threads=1)
            self._interpreter.allocate_tensors()
        self._inputs = [tensor["index"] for tensor in self._interpreter.get_input_details()]
        self._outputs = [tensor["index"] for tensor in self._interpreter.get_output_details()]
        self.input_shapes = [tuple(tensor["shape"].tolist()) for tensor in self._interpreter.get_input_details()]

    def run(self, *inputs: Floats) -> list[Floats]:
        for index, values in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, values)
        self._interpreter.invoke()
        return list(map(self._interpreter.get_tensor, self._outputs))


@contextmanager
def _quiet_native_log() -> Iterator[None]:
    """LiteRT announces its delegate on standard error, and has no setting to stop that."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
