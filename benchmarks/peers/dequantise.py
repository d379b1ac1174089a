"""Rewrites the int8 network with float matrices. Its fused attention stays.

python dequantise.py INT8.onnx FP32.onnx
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

model = onnx.load(sys.argv[1])
constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
nodes = []
for node in model.graph.node:
    if node.op_type != "DynamicQuantizeMatMul":
        nodes.append(node)
        continue
    states, weight, scales, _, bias = node.input
    constants[weight] = constants[weight].astype(np.float32) * constants.pop(scales)
    product = f"{node.output[0]}.product"
    nodes.append(helper.make_node("MatMul", [states, weight], [product]))
    nodes.append(helper.make_node("Add", [product, bias], node.output))
tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
model.graph.CopyFrom(
    helper.make_graph(nodes, "fp32", model.graph.input, model.graph.output, tensors)
)
onnx.save(model, sys.argv[2])
