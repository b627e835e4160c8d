name: coursework
channels:
  - pytorch
  - nvidia
  - defaults
dependencies:
  - blas=1.0=mkl
  - ca-certificates=2023.08.22=haa95532_0
  - cuda-cudart=12.1.105=0
  - joblib=1.2.0=py310haa95532_0
  - libcublas=12.1.0.26=0
  - libpng=1.6.39=h8cc25b3_0
  - mkl=2023.1.0=h6b88ed4_46358
  - numpy=1.26.0=py310h055cbcc_0
  - numpy-base=1.26.0=py310h65a83cf_0
  - pip=23.3=py310haa95532_0
  - python=3.10.13=he1021f5_0
  - pytorch=2.1.2=py3.10_cuda12.1_cudnn8_0
  - pytorch-cuda=12.1=hde6ce7c_5
  - scikit-learn=1.3.0=py310h4ed8f06_0
  - scipy=1.11.3=py310h309d312_0
  - vc=14.2=h21ff451_1
  - vs2015_runtime=14.27.29016=h5e58377_2
  - win_inet_pton=1.1.0=py310haa95532_0
  - pip:
      - torchmetrics==1.2.1
prefix: C:\Users\student\anaconda3\envs\coursework
