# TensorFlow 2.0 on CUDA 10.0, for cards from Kepler to Turing (up to the RTX 20 series).
# Newer cards need tensorflow.yaml or pytorch.yaml.
name: tf2-cuda10
tensorflow: 2.0
python: 3.7
cuda: 10.0
cudnn: 7.6
driver: auto
samples: [deviceQuery, vectorAdd]
windows:
  visual_studio: 2017
  activate: user
