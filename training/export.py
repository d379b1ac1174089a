"""Writes a trained network as a model folder, in ONNX Runtime's fused int8 operators."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_tensor_value_info as describe
from torch import Tensor, from_numpy, nn

from smokewatch.models.calibration import Calibration
from smokewatch.models.encoder import CALIBRATION, NETWORK, TOKENIZER
from smokewatch.models.outputs import WINDOW
from training.network import MEMBERS, OUTPUT_OF_COLUMN, Block, Exit, Layer, Network
from training.pretrained import ATTENTION_HEADS, EPSILON, WIDTH, load_tokenizer
from training.wide import PAIR_BUCKETS, VOCABULARY, Wide

FUSED = "com.microsoft"
# Without VNNI, x86 adds two byte products in 16 bits, which full 8-bit weights overflow.
# With seven bits the sums are exact on every processor.
WEIGHT_LIMIT = 63


def quantise(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Integers and one scale for each row."""
    scales = rows.abs().amax(dim=1).clamp(min=1e-8) / limit
    return (rows / scales[:, None]).round().char(), scales


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._numbers = count()

    def name(self, value: str | Tensor | list[int]) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, np.int64) if isinstance(value, list) else value.detach().numpy()
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str | Tensor | list[int], **attributes: object) -> str:
        output = f"n{next(self._numbers)}"
        names = [self.name(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, states: str, weight: Tensor, bias: Tensor) -> str:
        integers, scales = quantise(weight, WEIGHT_LIMIT)
        return self.add("DynamicQuantizeMatMul", states, integers.T, scales, "", bias, domain=FUSED)

    def look_up(self, table: Tensor, ids: str) -> str:
        integers, scales = quantise(table, 127)
        rows = self.add("Cast", self.add("Gather", integers, ids), to=TensorProto.FLOAT)
        return self.add("Mul", rows, self.add("Gather", scales[:, None], ids))

    def wide_scores(self, wide: Wide) -> str:
        firsts = self.add("Slice", "tokens", [0], [-1], [1])
        seconds = self.add("Slice", "tokens", [1], [WINDOW + 2], [1])
        pairs = self.add("Add", self.add("Mul", firsts, [VOCABULARY]), seconds)
        pairs = self.add("Add", self.add("Mod", pairs, [PAIR_BUCKETS]), [VOCABULARY])
        ids = self.add("Concat", "tokens", pairs, axis=1)
        total = self.add("ReduceSum", self.look_up(from_numpy(wide.weights), ids), [1], keepdims=0)
        length = self.add("ReduceL2", self.add("Gather", from_numpy(wide.rarity), ids), axes=[1])
        return self.add("Add", self.add("Div", total, length), from_numpy(wide.bias))

    def add_and_norm(self, update: str, states: str, norm: nn.LayerNorm) -> str:
        total = self.add("Add", update, states)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=EPSILON)

    def layer(self, states: str, layer: Layer) -> str:
        parts = zip(layer.project.weight.chunk(3), layer.project.bias.chunk(3), strict=True)
        projected = [self.linear(states, weight, bias) for weight, bias in parts]
        update = self.add("MultiHeadAttention", *projected, num_heads=ATTENTION_HEADS, domain=FUSED)
        update = self.linear(update, layer.merge.weight, layer.merge.bias)
        states = self.add_and_norm(update, states, layer.merge_norm)
        update = self.linear(states, layer.widen.weight, layer.widen.bias)
        update = self.add("Gelu", update, domain=FUSED)
        update = self.linear(update, layer.narrow.weight, layer.narrow.bias)
        return self.add_and_norm(update, states, layer.narrow_norm)

    def logits(self, states: str, exit_: Exit, extra: str) -> str:
        scores = self.add("MatMul", states, exit_.focus[:, OUTPUT_OF_COLUMN])
        votes = self.add("Add", self.add("MatMul", states, exit_.heads.weight.T), exit_.heads.bias)
        votes = self.add("Mul", votes, self.add("Softmax", scores, axis=1))
        return self.add("Add", self.add("ReduceSum", votes, [1], keepdims=0), extra)

    def is_settled(self, logits: str) -> str:
        """Whether every output has a label whose probability is over that label's `enough`."""
        odds = self.add("Exp", logits)
        chances = self.add("Div", odds, self.add("MatMul", odds, MEMBERS @ MEMBERS.T))
        sure = self.add("Cast", self.add("Greater", chances, "enough"), to=TensorProto.FLOAT)
        fewest = self.add("ReduceMin", self.add("MatMul", sure, MEMBERS), keepdims=0)
        return self.add("Cast", fewest, to=TensorProto.BOOL)

    def branch(self, build: Callable[[], str]) -> onnx.GraphProto:
        outer, self.nodes = self.nodes, []
        result = describe(build(), TensorProto.FLOAT, [1, len(OUTPUT_OF_COLUMN)])
        inner, self.nodes = self.nodes, outer
        return helper.make_graph(inner, f"to {result.name}", [], [result])

    def answer(self, states: str, blocks: list[Block], extra: str) -> tuple[str, str]:
        """The first block's states, and the logits of the first block that is sure of them."""
        (layers, exit_), *deeper = blocks
        for layer in layers:
            states = self.layer(states, layer)
        logits = self.logits(states, exit_, extra)
        if not deeper:
            return states, logits
        return states, self.add(
            "If",
            self.is_settled(logits),
            then_branch=self.branch(lambda: self.add("Identity", logits)),
            else_branch=self.branch(lambda: self.answer(states, deeper, extra)[1]),
        )


def to_onnx(network: Network, wide: Wide) -> onnx.ModelProto:
    """Takes one window's tokens, and `enough` for each label; gives an embedding and logits."""
    graph, columns = Graph(), len(OUTPUT_OF_COLUMN)
    extra = graph.add("Pad", graph.wide_scores(wide), [0, 0, 0, columns - len(wide.bias)])
    words = graph.look_up(network.words, "tokens")
    length = graph.add("Shape", "tokens", start=1)
    states = graph.add(
        "Add", words, graph.add("Slice", network.positions[: WINDOW + 2], [0], length)
    )
    states = graph.add("LayerNormalization", states, network.scale, network.shift, epsilon=EPSILON)
    states, logits = graph.answer(states, network.blocks(), extra)
    embedding = graph.add("ReduceMean", states, axes=[1], keepdims=0)
    outputs = {embedding: WIDTH, logits: columns}
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "smokewatch",
            [
                describe("tokens", TensorProto.INT64, [1, "length"]),
                describe("enough", TensorProto.FLOAT, [columns]),
            ],
            [describe(name, TensorProto.FLOAT, [1, size]) for name, size in outputs.items()],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )


def write_calibration(calibration: Calibration, folder: Path) -> None:
    (folder / CALIBRATION).write_text(calibration.model_dump_json(), encoding="utf-8")


def export(network: Network, folder: Path, wide: Wide) -> None:
    """Write a model folder that is not yet calibrated."""
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(to_onnx(network, wide), folder / NETWORK)
    load_tokenizer().save(str(folder / TOKENIZER), pretty=False)
    write_calibration(Calibration(), folder)
