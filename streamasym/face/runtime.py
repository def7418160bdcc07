"""One LiteRT graph on one thread, with its tensors exposed as arrays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ai_edge_litert.interpreter import Interpreter


class Graph:
    """`inputs[i]()` and `outputs[i]()` are views of LiteRT's own memory; none may be held across `run`."""

    def __init__(self, model: bytes) -> None:
        with _quiet_native_log():
            interpreter = Interpreter(model_content=model, num_threads=1)
            interpreter.allocate_tensors()
        self.inputs = [interpreter.tensor(tensor["index"]) for tensor in interpreter.get_input_details()]
        self.outputs = [interpreter.tensor(tensor["index"]) for tensor in interpreter.get_output_details()]
        self.run = interpreter.invoke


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
