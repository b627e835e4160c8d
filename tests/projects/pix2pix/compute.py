import numpy
import scipy.misc
import tensorflow as tf

image = scipy.misc.imresize(numpy.ones((8, 8), "uint8"), (4, 4))
with tf.Session() as session:
    assert session.run(tf.reduce_sum(tf.cast(image, tf.float32))) == 16
