name: taming
channels:
  - pytorch
  - defaults
dependencies:
  - python=3.8.5
  - pip=20.3
  - cudatoolkit=10.2
  - pytorch=1.6.0
  - torchvision=0.7.0
  - numpy=1.19.2
  - pip:
    - albumentations==0.4.3
    - opencv-python==4.1.2.30
    - pytorch-lightning==1.0.8
    - omegaconf==2.0.0
    - einops==0.3.0
    - -e .
