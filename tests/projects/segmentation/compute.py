import tensorflow as tf
import tensorflow_addons as tfa
import tensorflow_probability as tfp
from skimage import filters

image = filters.gaussian(tf.ones((4, 4)).numpy())
assert tfa.image.rotate(image, 0.0).shape == (4, 4)
assert tfp.distributions.Normal(1.0, 1.0).mean() == 1
