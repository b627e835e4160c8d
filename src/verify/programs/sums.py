"""What each framework must compute, with the answers worked out in plain Python.

A check's arguments are cpu, cuda-build or gpu, and the number of GPUs that CUDA sees. It must run
on Python 3.5.
"""

import sys
from typing import Callable, List, Sequence

SIDE = 8
FILTER_SIDE = 3
RESULT_SIDE = SIDE - FILTER_SIDE + 1
ON_GPU = sys.argv[1] == "gpu"
NEEDS_CUDA_BUILD = sys.argv[1] != "cpu"

Matrix = List[List[float]]


def matrix(side: int, entry: Callable[[int, int], float]) -> Matrix:
    return [[float(entry(row, column)) for column in range(side)] for row in range(side)]


def product_at(row: int, column: int) -> float:
    return sum(LEFT[row][step] * RIGHT[step][column] for step in range(SIDE))


def convolution_at(row: int, column: int) -> float:
    offsets = [(down, across) for down in range(FILTER_SIDE) for across in range(FILTER_SIDE)]
    return sum(LEFT[row + down][column + across] * FILTER[down][across] for down, across in offsets)


# Small whole numbers are exact even in the 10 bits that a tensor core keeps.
LEFT = matrix(SIDE, lambda row, column: (3 * row + 5 * column) % 7 - 3)
RIGHT = matrix(SIDE, lambda row, column: (row * row + 2 * column) % 5 - 2)
FILTER = matrix(FILTER_SIDE, lambda row, column: 2 * row - column)
ANSWERS = [
    ("addition", matrix(SIDE, lambda row, column: LEFT[row][column] + RIGHT[row][column])),
    ("matrix product", matrix(SIDE, product_at)),
    ("convolution", matrix(RESULT_SIDE, convolution_at)),
]


def check(title: str, devices: Sequence[str], compute: Callable[[str], Sequence[Matrix]]) -> None:
    """`compute` gives the three results on one device, in the order of ANSWERS."""
    if not devices:
        sys.exit("{} finds no GPU, and would compute on the CPU".format(title))
    if len(devices) < int(sys.argv[2]):
        sys.exit("{} uses {} of the {} GPUs".format(title, len(devices), sys.argv[2]))
    for device in devices:
        results = compute(device)
        for index, (name, answer) in enumerate(ANSWERS):
            computed = [number for row in results[index] for number in row]
            expected = [number for row in answer for number in row]
            if len(computed) != len(expected) or not all(
                abs(computed[at] - expected[at]) < 0.01 for at in range(len(expected))
            ):
                wrong = "wrong answer: the {} on {} starts {}, not {}"
                sys.exit(wrong.format(name, device, results[index][0], answer[0]))
    print("{} added, multiplied and convolved on {}".format(title, ", ".join(devices)))
