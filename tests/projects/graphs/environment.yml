name: graphs
channels:
  - conda-forge
dependencies:
  - python=3.10
  - numpy
  - networkx
  - tqdm
  - pip
  - pip:
      - torch==2.1.2
      - torch_geometric==2.5.0
