// Squares numbers on every GPU and compares them with the CPU's. It uses the C++ library so that
// the host compiler is proven too, and nothing newer than CUDA 8.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void square_indices(int* numbers) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  numbers[index] = index * index;
}

static void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::printf("CUDA error %d: %s\n", static_cast<int>(error), cudaGetErrorString(error));
  std::exit(1);
}

int main() {
  const int blocks = 16;
  const int threads = 64;
  const int count = blocks * threads;
  int devices = 0;
  require(cudaGetDeviceCount(&devices));
  if (devices == 0) require(cudaErrorNoDevice);
  for (int device = 0; device < devices; ++device) {
    std::vector<int> squares(count, -1);
    int* memory = NULL;
    require(cudaSetDevice(device));
    require(cudaMalloc(&memory, count * sizeof(int)));
    square_indices<<<blocks, threads>>>(memory);
    require(cudaGetLastError());
    require(cudaMemcpy(&squares[0], memory, count * sizeof(int), cudaMemcpyDeviceToHost));
    for (int index = 0; index < count; ++index) {
      if (squares[index] == index * index) continue;
      std::printf("GPU %d computed %d * %d as %d\n", device, index, index, squares[index]);
      return 1;
    }
  }
  std::printf("%d squares were right on %d GPU(s)\n", count, devices);
  return 0;
}
