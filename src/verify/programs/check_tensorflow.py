"""Computes in TensorFlow 1 or 2, as sums.py describes."""

import os
import re
import sys
from typing import List

import imports  # noqa: F401
import sums
import tensorflow as tf
from tensorflow.python.client import device_lib


def has_ptxas() -> bool:
    """Whether the stack gives XLA a compiler for the GPU, which Keras 3 needs in `fit`."""
    folders = re.findall(r'cuda_data_dir="([^"]*)"', os.environ.get("XLA_FLAGS", ""))
    return bool(folders) and os.path.exists(os.path.join(folders[-1], "bin", "ptxas"))


USES_XLA = has_ptxas() and [int(part) for part in tf.__version__.split(".")[:2]] >= [2, 5]


def add_with_xla(device: str) -> sums.Matrix:
    with tf.device(device):
        add = tf.function(lambda left, right: left + right, jit_compile=True)
        total = add(tf.constant(sums.LEFT), tf.constant(sums.RIGHT))
    return list(total.numpy().tolist())


def compute(device: str) -> List[sums.Matrix]:
    # A session with hard placement fails where eager mode would quietly use the CPU, and a fed
    # value cannot be folded into a constant there.
    v1 = getattr(getattr(tf, "compat", None), "v1", tf)
    config = v1.ConfigProto(allow_soft_placement=False)
    config.gpu_options.allow_growth = True
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        left, right = (v1.placeholder(tf.float32, (sums.SIDE, sums.SIDE)) for _ in range(2))
        weights = v1.placeholder(tf.float32, (sums.FILTER_SIDE, sums.FILTER_SIDE))
        image, kernel = left[None, :, :, None], weights[:, :, None, None]
        with tf.device(device):
            results = [left + right, tf.matmul(left, right)]
            convolution = v1.nn.conv2d(image, kernel, [1, 1, 1, 1], "VALID")
        results.append(convolution[0, :, :, 0])
        fed = {left: sums.LEFT, right: sums.RIGHT, weights: sums.FILTER}
        answers = [result.tolist() for result in session.run(results, fed)]
    if USES_XLA:
        answers[0] = add_with_xla(device)
    return answers


def main() -> None:
    if sums.NEEDS_CUDA_BUILD and not tf.test.is_built_with_cuda():
        sys.exit("this TensorFlow is a CPU build")
    devices = ["/cpu:0"]
    if sums.ON_GPU:
        devices = [d.name for d in device_lib.list_local_devices() if d.device_type == "GPU"]
    sums.check("TensorFlow " + tf.__version__ + (" with XLA" if USES_XLA else ""), devices, compute)


main()
