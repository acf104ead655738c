"""Model files, and the safetensors format that they and the batches share."""

import json
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

Tensors = dict[str, torch.Tensor]
TYPES = {"F16": np.float16, "F32": np.float32}


def parse(data: bytes | bytearray) -> tuple[Tensors, dict[str, str]]:
    """The tensors, in single precision, and the metadata."""
    (length,) = struct.unpack_from("<Q", data)
    header = json.loads(data[8 : 8 + length])
    notes = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        start, end = (8 + length + offset for offset in entry["data_offsets"])
        values = np.frombuffer(memoryview(data)[start:end], TYPES[entry["dtype"]])
        tensors[name] = torch.from_numpy(values.astype(np.float32).reshape(entry["shape"]))
    return tensors, notes


def write(path: Path, tensors: Tensors, notes: dict[str, str], kind: str = "F16") -> None:
    header: dict[str, Any] = {"__metadata__": notes}
    parts, end = [], 0
    for name, tensor in tensors.items():
        parts.append(tensor.detach().cpu().numpy().astype(TYPES[kind]).tobytes())
        offsets = [end, end := end + len(parts[-1])]
        header[name] = {"dtype": kind, "shape": list(tensor.shape), "data_offsets": offsets}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    temporary = path.with_name(f"{path.name}.{os.getpid()}.part")
    temporary.write_bytes(b"".join([struct.pack("<Q", len(text)), text, *parts]))
    temporary.replace(path)


@dataclass
class Model:
    job: str
    network: dict[str, Any]
    runs: list[dict[str, Any]]
    weights: Tensors

    @classmethod
    def load(cls, path: Path, device: str = "cpu") -> "Model":
        tensors, notes = parse(path.read_bytes())
        if notes.get("format") != "tyto" or notes.get("version") not in ("1", "2"):
            raise ValueError(f"{path} is not a tyto model of format version 1 or 2")
        network = json.loads(notes["network"])
        if (notes["version"], notes["job"]) == ("1", "scene"):
            network |= {"recogniser_width": 0, "examples": 0, "field_share": 0.2}
        if notes["job"] == "scene":
            network.setdefault("causal", False)
        weights = {
            name: tensor.to(device).requires_grad_()
            for name, tensor in tensors.items()
            if not name.startswith("adam.")
        }
        return cls(notes["job"], network, json.loads(notes["runs"]), weights)

    def save(self, path: Path, kind: str = "F16") -> None:
        notes = {"format": "tyto", "version": "2", "job": self.job}
        notes |= {"network": json.dumps(self.network), "runs": json.dumps(self.runs)}
        write(path, self.weights, notes, kind)
