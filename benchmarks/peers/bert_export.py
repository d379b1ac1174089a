"""Exports BERT-base as ONNX Runtime advises: fuse its layers, then quantise them.

python bert_export.py FOLDER

Its five-way head is untrained, which changes nothing about its speed.
"""

import sys
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "google-bert/bert-base-uncased"

folder = Path(sys.argv[1])
AutoTokenizer.from_pretrained(NAME).save_pretrained(folder)
model = AutoModelForSequenceClassification.from_pretrained(
    NAME, num_labels=5, attn_implementation="eager"
).eval()
inputs = ["input_ids", "attention_mask"]
example = torch.tensor([[101, 2000, 102, 0], [101, 2000, 2001, 102]])
floats = folder / "fp32.onnx"
torch.onnx.export(
    model,
    (example, (example != 0).long()),
    floats,
    input_names=inputs,
    dynamic_axes={name: {0: "batch", 1: "length"} for name in inputs},
    opset_version=17,
    dynamo=False,
)
fused = optimize_model(str(floats), "bert", num_heads=12, hidden_size=768, opt_level=0)
print(fused.get_fused_operator_statistics())
fused.save_model_to_file(str(floats))
quantize_dynamic(
    floats, folder / "int8.onnx", extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT}
)
floats.unlink()
