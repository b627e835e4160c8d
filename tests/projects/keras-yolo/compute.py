import keras
import matplotlib.colors
import numpy

model = keras.models.Sequential([keras.layers.Conv2D(2, 3, input_shape=(8, 8, 3))])
model.save("model.h5")
again = keras.models.load_model("model.h5")
assert again.predict(numpy.ones((1, 8, 8, 3))).shape == (1, 6, 6, 2)
assert matplotlib.colors.to_hex("red") == "#ff0000"
