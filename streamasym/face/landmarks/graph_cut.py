"""Cuts the attention network into the stem's weights and the graphs that LiteRT runs.

The published graph has three custom operators between its trunk and its heads. `attention.py`
stands in for them.
"""

import copy
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.attention import CutNetwork, Region

IMAGE, FEATURES, MESH, FACE_LOGIT = 0, 35, 186, 710
# The outputs of a convolution and its PReLU; and of each block's depthwise and pointwise convolution and PReLU.
STEM_CONVOLUTION, STEM_BLOCKS = (3, 5), ((8, 11, 14), (17, 20, 23), (26, 30, FEATURES))
STEM_CHANNELS = 16
PATCHES = (199, 200, 201)
LIPS, RIGHT_EYE, RIGHT_IRIS, LEFT_EYE, LEFT_IRIS = 684, 687, 690, 693, 696


def cut_network(path: Path) -> CutNetwork:
    """The stem, the trunk, the heads, and the regions that the heads refine."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    regions = []
    for operator in model.subgraphs[0].operators:
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix":
            options = flexbuffers.Loads(bytes(operator.customOptions))
            regions.append(Region(options["subset_idxs"], options["left_rotation_idx"], options["right_rotation_idx"]))
    return CutNetwork(
        stem=_stem_weights(model),
        stem_graph=extract(model, [IMAGE], [FEATURES]),
        trunk=extract(model, [FEATURES], [MESH, FACE_LOGIT]),
        heads=extract(model, list(PATCHES), [LIPS, RIGHT_EYE, LEFT_EYE, RIGHT_IRIS, LEFT_IRIS]),
        regions=regions,
    )


def _stem_weights(model: schema.ModelT) -> list[bytes]:
    """As `stem.py` reads them. The graph holds each as float16, and an operator of its own widens it."""
    graph = model.subgraphs[0]
    makers = {operator.outputs[0]: operator for operator in graph.operators}

    def constants(output: int) -> list[Floats]:
        tensors = (graph.tensors[makers[index].inputs[0]] for index in makers[output].inputs[1:])
        return [model.buffers[tensor.buffer].data.view("<f2").reshape(-1, STEM_CHANNELS) for tensor in tensors]

    def convolution(output: int, activation: int) -> list[Floats]:
        (taps, biases), (slopes,) = constants(output), constants(activation)
        groups = taps.reshape(len(biases), STEM_CHANNELS, -1)
        return [np.vstack([group.T, bias, slope]) for group, bias, slope in zip(groups, biases, slopes, strict=True)]

    blocks = [[*constants(depthwise), *convolution(*pointwise)] for depthwise, *pointwise in STEM_BLOCKS]
    return [np.vstack(layer).astype("<f4").tobytes() for layer in (convolution(*STEM_CONVOLUTION), *blocks)]


def extract(model: schema.ModelT, inputs: list[int], outputs: list[int]) -> bytes:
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
