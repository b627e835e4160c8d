pytorch: 2.4
python: 3.11
packages:
  - mmcv
  - detectron2 @ git+https://github.com/facebookresearch/detectron2.git
  - pytorch3d @ git+https://github.com/facebookresearch/pytorch3d.git@stable
