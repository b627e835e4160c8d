import flax.linen
import jax
import jax.scipy.linalg
import optax

layer, inputs = flax.linen.Dense(2), jax.numpy.ones((1, 3))
weights = layer.init(jax.random.PRNGKey(0), inputs)
assert optax.l2_loss(layer.apply(weights, inputs)).shape == (1, 2)
