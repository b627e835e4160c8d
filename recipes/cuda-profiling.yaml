# nvcc 12 with NVIDIA's profilers. Those that your card cannot use are left out.
name: cuda-profiling
cuda: 12
components: [nvcc, cudart]
profilers: [nsys, ncu, nvprof, nvvp]
samples: [vectorAdd]
