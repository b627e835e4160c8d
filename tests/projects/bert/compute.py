import tensorflow as tf

normal = tf.contrib.layers.layer_norm(tf.constant([[1.0, 3.0]]))
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    assert abs(session.run(normal)[0][1] - 1) < 1e-3
