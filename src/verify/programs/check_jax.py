"""Computes in JAX, as sums.py describes."""

import sys
from typing import List

import imports  # noqa: F401
import jax
import sums


def find_devices() -> List[object]:
    if not sums.ON_GPU:
        jax.config.update("jax_platforms", "cpu")
    try:
        return list(jax.devices("gpu" if sums.ON_GPU else "cpu"))
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return []


DEVICES = {str(device): device for device in find_devices()}


def compute(name: str) -> List[sums.Matrix]:
    left, right, weights = (
        jax.device_put(jax.numpy.array(numbers), DEVICES[name])
        for numbers in (sums.LEFT, sums.RIGHT, sums.FILTER)
    )
    convolution = jax.lax.conv(left[None, None], weights[None, None], (1, 1), "VALID")
    results = [left + right, left @ right, convolution[0, 0]]
    for result in results:
        # Arrays have had `devices` since 0.4.
        places = result.devices() if hasattr(result, "devices") else [result.device_buffer.device()]
        if [str(place) for place in places] != [name]:
            sys.exit("JAX computed on {}, not on {}".format(places, name))
    return [result.tolist() for result in results]


sums.check("JAX " + jax.__version__, list(DEVICES), compute)
