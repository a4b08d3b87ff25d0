"""Writes a BERT cross-encoder as ONNX, for a hub or mirror that has only its safetensors weights.

Usage: python -m tests.cross_encoder FOLDER [HUB_NAME], and then set MEMORY_RERANKER_MODEL to the folder.
"""

import itertools
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

DEFAULT = "cross-encoder/ms-marco-MiniLM-L6-v2"


class _Graph:
    def __init__(self, weights, config):
        self.weights, self.config, self.nodes, self.constants = weights, config, [], []
        self._names = (f"t{number}" for number in itertools.count())

    def op(self, kind, *inputs, **attributes):
        named = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, named, [name := next(self._names)], **attributes))
        return name

    def _constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := next(self._names)))
        return name

    def dense(self, x, path):
        return self.op("Add", self.op("MatMul", x, self.weights[f"{path}.weight"].T), self.weights[f"{path}.bias"])

    def norm(self, x, y, path):
        scale, bias = (self.weights[f"{path}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.op("LayerNormalization", self.op("Add", x, y), scale, bias, epsilon=self.config["layer_norm_eps"])

    def embeddings(self):
        words, types, places = (
            self.weights[f"bert.embeddings.{kind}_embeddings.weight"] for kind in ("word", "token_type", "position")
        )
        x = self.op("Add", self.op("Gather", words, "input_ids"), self.op("Gather", types, "token_type_ids"))
        return self.norm(x, self.op("Slice", places, [0], self.op("Shape", "input_ids", start=1)), "bert.embeddings")

    def layer(self, x, path):
        """For one text with no padding, so there is no mask."""
        heads, width = self.config["num_attention_heads"], self.config["hidden_size"]

        def split(part, order):
            projected = self.dense(x, f"{path}.attention.self.{part}")
            return self.op("Transpose", self.op("Reshape", projected, [0, 0, heads, -1]), perm=order)

        scores = self.op("MatMul", split("query", [0, 2, 1, 3]), split("key", [0, 2, 3, 1]))
        shares = self.op("Softmax", self.op("Mul", scores, np.float32((width / heads) ** -0.5)))
        mixed = self.op("Transpose", self.op("MatMul", shares, split("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        joined = self.dense(self.op("Reshape", mixed, [0, 0, width]), f"{path}.attention.output.dense")
        x = self.norm(x, joined, f"{path}.attention.output")
        wide = self.op("Gelu", self.dense(x, f"{path}.intermediate.dense"))
        return self.norm(x, self.dense(wide, f"{path}.output.dense"), f"{path}.output")


def convert(folder, name=DEFAULT):
    config = json.loads(Path(hf_hub_download(name, "config.json")).read_text())
    graph = _Graph(load_file(hf_hub_download(name, "model.safetensors")), config)
    x = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        x = graph.layer(x, f"bert.encoder.layer.{layer}")
    pooled = graph.op("Tanh", graph.dense(graph.op("Gather", x, np.int64(0), axis=1), "bert.pooler.dense"))
    logits = helper.make_tensor_value_info(graph.dense(pooled, "classifier"), TensorProto.FLOAT, [1, 1])
    inputs = [
        helper.make_tensor_value_info(each, TensorProto.INT64, [1, "n"]) for each in ("input_ids", "token_type_ids")
    ]
    body = helper.make_graph(graph.nodes, "cross-encoder", inputs, [logits], graph.constants)
    Path(folder, "onnx").mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(body, opset_imports=[helper.make_opsetid("", 20)], ir_version=9),
        Path(folder, "onnx/model.onnx"),
    )
    shutil.copyfile(hf_hub_download(name, "tokenizer.json"), Path(folder, "tokenizer.json"))
    return str(folder)


if __name__ == "__main__":
    convert(*sys.argv[1:])
