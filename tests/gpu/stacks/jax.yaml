jax: latest
