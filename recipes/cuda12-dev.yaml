# The CUDA 12 compiler, its runtime and headers, and a GCC that it accepts.
name: cuda12-dev
cuda: 12
components: [nvcc, cudart]  # add cublas, cufft, ... or drop this line for every library
samples: [deviceQuery, vectorAdd]
# samples_path: ../cuda-samples  # a local copy, where GitHub is out of reach
