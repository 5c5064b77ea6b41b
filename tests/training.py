"""What the tests of training share."""

from pathlib import Path

import safetensors.torch
import torch

from kaartspel.train import read_curves


def assert_same_runs(first, second):
    """Every tensor of every checkpoint, and one curve that runs unbroken."""
    files = [
        sorted(it.relative_to(run) for it in Path(run).rglob("[!.]*.safetensors"))
        for run in (first, second)
    ]
    assert files[0] == files[1]
    for file in files[0]:
        a, b = (safetensors.torch.load_file(run / file) for run in (Path(first), Path(second)))
        assert a.keys() == b.keys()
        assert all(torch.equal(a[key], b[key]) for key in a), file
    curves = read_curves(first), read_curves(second)
    assert curves[0]["strength/greedy"] == curves[1]["strength/greedy"]
    assert curves[0]["train/loss"][0] == curves[1]["train/loss"][0]
