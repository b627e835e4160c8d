"""Multiplies matrices in TensorFlow 1 or 2. The argument is cpu, cuda-build or gpu."""

import sys

import tensorflow as tf
from tensorflow.python.client import device_lib

MATRIX = [[1.0, 2.0], [3.0, 4.0]]
SQUARE = [[7.0, 10.0], [15.0, 22.0]]


def multiply_on(device: str) -> None:
    # A session with hard placement fails where eager mode would quietly use the CPU, and a fed
    # value cannot be folded into a constant there.
    v1 = getattr(getattr(tf, "compat", None), "v1", tf)
    config = v1.ConfigProto(allow_soft_placement=False)
    config.gpu_options.allow_growth = True
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        matrix = v1.placeholder(tf.float32, (2, 2))
        with tf.device(device):
            product = tf.matmul(matrix, matrix)
        answer = session.run(product, {matrix: MATRIX}).tolist()
    if answer != SQUARE:
        sys.exit("{} computed {}, not {}".format(device, answer, SQUARE))


def main(mode: str) -> None:
    if mode != "cpu" and not tf.test.is_built_with_cuda():
        sys.exit("this TensorFlow is a CPU build")
    devices = ["/cpu:0"]
    if mode == "gpu":
        devices = [d.name for d in device_lib.list_local_devices() if d.device_type == "GPU"]
    if not devices:
        sys.exit("TensorFlow finds no GPU, and would compute on the CPU")
    for device in devices:
        multiply_on(device)
    print("TensorFlow {} multiplied matrices on {}".format(tf.__version__, ", ".join(devices)))


main(sys.argv[1])
