"""Model files, and the safetensors format that they and the batches share."""

import json
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Tensors = dict[str, torch.Tensor]
TYPES = {"F16": np.float16, "F32": np.float32}
VERSIONS = ("1", "2", "3")
# What the descriptions of earlier format versions lack.
LATER_FIELDS: dict[str, dict[str, Any]] = {
    "map": {"filters": 0, "spiked": False},
    "scene": {"causal": False, "banded": False},
    "speaker": {},
}


def parse(data: NDArray[np.uint8]) -> tuple[Tensors, dict[str, str]]:
    """The tensors, in single precision, and the metadata. They may share the data's memory."""
    (length,) = struct.unpack("<Q", data[:8].tobytes())
    header = json.loads(data[8 : 8 + length].tobytes())
    notes = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        start, end = (8 + length + offset for offset in entry["data_offsets"])
        values = data[start:end].view(TYPES[entry["dtype"]]).astype(np.float32, copy=False)
        tensors[name] = torch.from_numpy(values.reshape(entry["shape"]))
    return tensors, notes


def read(path: Path) -> tuple[Tensors, dict[str, str]]:
    return parse(np.fromfile(path, np.uint8))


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
        tensors, notes = read(path)
        if notes.get("format") != "tyto" or notes.get("version") not in VERSIONS:
            raise ValueError(f"{path} is not a tyto model of format version 1 to {VERSIONS[-1]}")
        network = LATER_FIELDS[notes["job"]] | json.loads(notes["network"])
        if (notes["version"], notes["job"]) == ("1", "scene"):
            network |= {"recogniser_width": 0, "examples": 0, "field_share": 0.2}
        weights = {
            name: tensor.to(device, copy=True).requires_grad_()
            for name, tensor in tensors.items()
            if not name.startswith("adam.")
        }
        return cls(notes["job"], network, json.loads(notes["runs"]), weights)

    @property
    def device(self) -> torch.device:
        return next(iter(self.weights.values())).device

    def save(self, path: Path, kind: str = "F16", moments: Tensors | None = None) -> None:
        notes = {"format": "tyto", "version": VERSIONS[-1], "job": self.job}
        notes |= {"network": json.dumps(self.network), "runs": json.dumps(self.runs)}
        write(path, self.weights | (moments or {}), notes, kind)
