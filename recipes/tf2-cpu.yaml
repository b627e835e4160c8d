# The newest TensorFlow 2 for the CPU alone.
name: tf2-cpu
tensorflow: 2
device: cpu
