// ATen's header of the CUDA context includes those of cuBLAS, cuSPARSE and cuSOLVER.
#include <ATen/cuda/CUDAContext.h>
#include <torch/csrc/utils/pybind.h>

void square_on_gpu(float* numbers, int count, cudaStream_t stream);

static at::Tensor square(const at::Tensor& numbers) {
  if (!numbers.is_cuda()) return numbers.mul(numbers);
  at::Tensor result = numbers.clone();
  square_on_gpu(result.data_ptr<float>(), result.numel(), at::cuda::getCurrentCUDAStream());
  return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("square", &square); }
