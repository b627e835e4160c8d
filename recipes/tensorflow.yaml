# The newest TensorFlow that this machine's GPU and driver can run. Its wheels bring their own CUDA.
name: tensorflow
tensorflow: latest
