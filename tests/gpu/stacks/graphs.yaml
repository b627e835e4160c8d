pytorch: 2.8
packages: [torch-scatter, torch-sparse, torch-cluster, torch-spline-conv, pyg-lib]
