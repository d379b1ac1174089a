"""Rewrites the int8 network with float matrices and no early exits. Its fused attention stays.

python dequantise.py INT8.onnx FP32.onnx
"""

import sys
from collections.abc import Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

model = onnx.load(sys.argv[1])
constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def rewritten(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        if node.op_type == "If":
            deeper = helper.get_node_attr_value(node, "else_branch")
            yield from rewritten(deeper)
            yield helper.make_node("Identity", [deeper.output[0].name], node.output)
        elif node.op_type == "DynamicQuantizeMatMul":
            states, weight, scales, _, bias = node.input
            constants[weight] = constants[weight].astype(np.float32) * constants.pop(scales)
            product = f"{node.output[0]}.product"
            yield helper.make_node("MatMul", [states, weight], [product])
            yield helper.make_node("Add", [product, bias], node.output)
        else:
            yield node


nodes, needed = [], {output.name for output in model.graph.output}
for node in reversed(list(rewritten(model.graph))):
    if needed.intersection(node.output):
        nodes.insert(0, node)
        needed.update(node.input)
inputs = [value for value in model.graph.input if value.name in needed]
tensors = [numpy_helper.from_array(a, name) for name, a in constants.items() if name in needed]
model.graph.CopyFrom(helper.make_graph(nodes, "fp32", inputs, model.graph.output, tensors))
onnx.save(model, sys.argv[2])
