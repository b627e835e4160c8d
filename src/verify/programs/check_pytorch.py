"""Multiplies matrices in PyTorch. The argument is cpu, cuda-build or gpu."""

import sys

import torch

MATRIX = [[1.0, 2.0], [3.0, 4.0]]
SQUARE = [[7.0, 10.0], [15.0, 22.0]]


def main(mode: str) -> None:
    if mode != "cpu" and torch.version.cuda is None:
        sys.exit("this PyTorch is a CPU build")
    devices = ["cpu"]
    if mode == "gpu":
        devices = ["cuda:{}".format(index) for index in range(torch.cuda.device_count())]
    if not devices:
        sys.exit("PyTorch finds no GPU")
    for device in devices:
        matrix = torch.tensor(MATRIX, device=device)
        answer = matrix.mm(matrix).tolist()
        if answer != SQUARE:
            sys.exit("{} computed {}, not {}".format(device, answer, SQUARE))
    print("PyTorch {} multiplied matrices on {}".format(torch.__version__, ", ".join(devices)))


main(sys.argv[1])
