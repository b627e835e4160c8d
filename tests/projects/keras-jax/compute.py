import os

os.environ["KERAS_BACKEND"] = "jax"

import keras

assert keras.layers.Conv2D(2, 3)(keras.ops.ones((1, 4, 4, 1))).shape == (1, 2, 2, 2)
