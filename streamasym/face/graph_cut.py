"""Cuts the attention network into the two graphs that LiteRT can run.

The published graph has three custom operators between its trunk and its heads. `attention.py`
stands in for them.
"""

import copy
from pathlib import Path

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from streamasym.face.attention import CutNetwork, Region

IMAGE, FEATURES, MESH, FACE_LOGIT = 0, 35, 186, 710
PATCHES = (199, 200, 201)
LIPS, RIGHT_EYE, RIGHT_IRIS, LEFT_EYE, LEFT_IRIS = 684, 687, 690, 693, 696


def cut_network(path: Path) -> CutNetwork:
    """The trunk, the heads, and the regions that the heads refine."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    regions = []
    for operator in model.subgraphs[0].operators:
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix":
            options = flexbuffers.Loads(bytes(operator.customOptions))
            regions.append(Region(options["subset_idxs"], options["left_rotation_idx"], options["right_rotation_idx"]))
    return CutNetwork(
        trunk=_extract(model, [IMAGE], [MESH, FACE_LOGIT, FEATURES]),
        heads=_extract(model, list(PATCHES), [LIPS, RIGHT_EYE, LEFT_EYE, RIGHT_IRIS, LEFT_IRIS]),
        regions=regions,
    )


def _extract(model: schema.ModelT, inputs: list[int], outputs: list[int]) -> bytes:
    """The smallest model that computes the output tensors from the input tensors."""
    source = model.subgraphs[0]
    wanted, operators = set(outputs), []
    for operator in reversed(source.operators):
        if wanted.intersection(operator.outputs) - set(inputs):
            operators.append(copy.copy(operator))
            wanted.update(operator.inputs)
    operators.reverse()

    tensors = {old: new for new, old in enumerate(sorted(wanted))}
    codes = {old: new for new, old in enumerate(sorted({operator.opcodeIndex for operator in operators}))}
    for operator in operators:
        operator.inputs = [tensors[index] for index in operator.inputs]
        operator.outputs = [tensors[index] for index in operator.outputs]
        operator.opcodeIndex = codes[operator.opcodeIndex]

    part, graph = schema.ModelT(), schema.SubGraphT()
    part.version, part.subgraphs, part.buffers = model.version, [graph], [schema.BufferT()]
    part.operatorCodes = [model.operatorCodes[index] for index in codes]
    graph.operators = operators
    graph.inputs = [tensors[index] for index in inputs]
    graph.outputs = [tensors[index] for index in outputs]
    graph.tensors = [copy.copy(source.tensors[index]) for index in tensors]
    for tensor in graph.tensors:
        part.buffers.append(model.buffers[tensor.buffer])
        tensor.buffer = len(part.buffers) - 1

    builder = flatbuffers.Builder()
    builder.Finish(part.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
