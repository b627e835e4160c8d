"""Multiplies matrices in JAX. The argument is cpu, cuda-build or gpu."""

import sys

import jax

MATRIX = [[1.0, 2.0], [3.0, 4.0]]
SQUARE = [[7.0, 10.0], [15.0, 22.0]]


def main(mode: str) -> None:
    if mode != "gpu":
        jax.config.update("jax_platforms", "cpu")
    devices = jax.devices("gpu" if mode == "gpu" else "cpu")  # Raises if there is none.
    for device in devices:
        matrix = jax.device_put(jax.numpy.array(MATRIX), device)
        answer = (matrix @ matrix).tolist()
        if answer != SQUARE:
            sys.exit("{} computed {}, not {}".format(device, answer, SQUARE))
    names = ", ".join(str(device) for device in devices)
    print("JAX {} multiplied matrices on {}".format(jax.__version__, names))


main(sys.argv[1])
