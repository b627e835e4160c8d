__global__ void square_kernel(float* numbers) { numbers[blockIdx.x] *= numbers[blockIdx.x]; }

void square_on_gpu(float* numbers, int count, cudaStream_t stream) {
  square_kernel<<<count, 1, 0, stream>>>(numbers);
}
