import forecast
import pandas
import tensorflow as tf
from sklearn.preprocessing import scale

series = scale(pandas.DataFrame({"x": range(forecast.WINDOW)}))
assert tf.keras.layers.LSTM(2)(series[None].astype("float32")).shape == (1, 2)
