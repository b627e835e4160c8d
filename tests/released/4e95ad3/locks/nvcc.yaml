cuda: 12.9
components: nvcc
samples: vectorAdd
