"""Runs inside the sandbox, and prints the device and versions found there."""

import glob
import json
import platform
import sys
from contextlib import suppress
from importlib import metadata

about = {"device": "cpu", "python": platform.python_version()}
for package in ("torch", "numpy", "scikit-learn"):
    with suppress(metadata.PackageNotFoundError):
        about[package] = metadata.version(package)
if sys.platform == "darwin" or glob.glob("/dev/nvidia*") or glob.glob("/dev/dxg"):  # noqa: PTH207
    with suppress(ImportError, RuntimeError):
        import torch

        if torch.cuda.is_available():
            torch.ones(1, device="cuda")  # nvidia-smi can work where CUDA does not
            about["device"] = f"cuda ({torch.cuda.get_device_name()})"
        elif torch.backends.mps.is_available():
            about["device"] = "mps"
print(json.dumps(about))
