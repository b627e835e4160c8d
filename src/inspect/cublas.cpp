#include <fmt/core.h>

#include "inspect/inspections.h"
#include "inspect/runtime.h"

namespace gpusetup {
namespace {

// The dimensions all differ, so that swapping two of them gives a wrong answer.
constexpr int rows = 64;
constexpr int columns = 48;
constexpr int depth = 80;

constexpr std::size_t size_of(int height, int width) {
  return static_cast<std::size_t>(height) * static_cast<std::size_t>(width);
}

/// cuBLAS can name its errors only from 11.4. These are the names that people search for.
std::string explain_cublas_error(const Api& /*cublas*/, int status) {
  static const std::map<int, std::string> names = {{1, "NOT_INITIALIZED"}, {3, "ALLOC_FAILED"},
                                                   {7, "INVALID_VALUE"},   {8, "ARCH_MISMATCH"},
                                                   {11, "MAPPING_ERROR"},  {13, "EXECUTION_FAILED"},
                                                   {14, "INTERNAL_ERROR"}, {15, "NOT_SUPPORTED"}};
  return "CUBLAS_STATUS_" + (names.contains(status) ? names.at(status) : std::to_string(status));
}

/// Column by column, as cuBLAS keeps matrices.
std::vector<float> product_on_cpu(const std::vector<float>& left, const std::vector<float>& right) {
  std::vector<float> product(size_of(rows, columns));
  for (std::size_t index = 0; index < product.size(); ++index) {
    for (std::size_t step = 0; step < depth; ++step) {
      product[index] += left[step * rows + index % rows] * right[index / rows * depth + step];
    }
  }
  return product;
}

}  // namespace

std::string multiply_matrices(const std::string& cudart, const std::string& cublas) {
  const Runtime runtime(cudart);
  const Api blas(cublas, explain_cublas_error);
  const std::vector<float> left = sample_numbers(size_of(rows, depth), 1);
  const std::vector<float> right = sample_numbers(size_of(depth, columns), 2);
  const std::vector<float> expected = product_on_cpu(left, right);

  const std::string gpus = runtime.on_every_gpu([&] {
    constexpr int not_transposed = 0;
    const float one = 1;
    const float zero = 0;
    Handle product = runtime.upload(std::vector<float>(expected.size()));
    Handle handle = blas.create("cublasCreate_v2");
    blas.call("cublasSgemm_v2", handle, not_transposed, not_transposed, rows, columns, depth, &one,
              runtime.upload(left), rows, runtime.upload(right), depth, &zero, product, rows);
    require_equal(runtime.download(product, expected.size()), expected);
    blas.call("cublasDestroy_v2", handle);
  });
  return fmt::format("a {} x {} matrix product was right on {}", rows, columns, gpus);
}

}  // namespace gpusetup
