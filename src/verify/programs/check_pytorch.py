"""Computes in PyTorch, as sums.py describes."""

import sys
from typing import List

import imports  # noqa: F401
import sums
import torch


def compute(device: str) -> List[sums.Matrix]:
    left, right, weights = (
        torch.tensor(numbers, device=device) for numbers in (sums.LEFT, sums.RIGHT, sums.FILTER)
    )
    convolution = torch.nn.functional.conv2d(left[None, None], weights[None, None])
    results = [left + right, left.mm(right), convolution[0, 0]]
    for result in results:
        if str(result.device) != device:
            sys.exit("PyTorch computed on {}, not on {}".format(result.device, device))
    return [result.tolist() for result in results]


def main() -> None:
    if sums.NEEDS_CUDA_BUILD and torch.version.cuda is None:
        sys.exit("this PyTorch is a CPU build")
    gpus = ["cuda:{}".format(index) for index in range(torch.cuda.device_count())]
    sums.check("PyTorch " + torch.__version__, gpus if sums.ON_GPU else ["cpu"], compute)


main()
