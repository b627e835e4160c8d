// Only calls that are the same from cuDNN 5 to 9: the two-dimensional descriptor of a convolution
// gained a parameter in 6, and the call that chose an algorithm went in 8.
#include <fmt/core.h>

#include <array>

#include "inspect/inspections.h"
#include "inspect/runtime.h"

namespace gpusetup {
namespace {

struct Shape {
  int count;
  int channels;
  int height;
  int width;

  [[nodiscard]] std::size_t size() const { return at(count, 0, 0, 0); }
  [[nodiscard]] std::size_t at(int item, int channel, int row, int column) const {
    const int index = ((item * channels + channel) * height + row) * width + column;
    return static_cast<std::size_t>(index);
  }
};

constexpr Shape images{2, 3, 12, 10};
constexpr Shape filters{4, 3, 3, 3};
constexpr Shape results{2, 4, 10, 8};

constexpr int nchw = 0;
constexpr int float32 = 0;
constexpr int cross_correlation = 1;
constexpr int implicit_gemm = 0;

std::string explain_cudnn_error(const Api& cudnn, int status) {
  return cudnn.ask<const char*>("cudnnGetErrorString", status);
}

std::vector<float> convolve_on_cpu(const std::vector<float>& input,
                                   const std::vector<float>& weights) {
  const auto sum_at = [&](int image, int filter, int row, int column) {
    float sum = 0;
    for (int channel = 0; channel < filters.channels; ++channel) {
      for (int down = 0; down < filters.height; ++down) {
        for (int across = 0; across < filters.width; ++across) {
          sum += input[images.at(image, channel, row + down, column + across)] *
                 weights[filters.at(filter, channel, down, across)];
        }
      }
    }
    return sum;
  };
  std::vector<float> output;
  for (int plane = 0; plane < results.count * results.channels; ++plane) {
    for (int point = 0; point < results.height * results.width; ++point) {
      output.push_back(sum_at(plane / results.channels, plane % results.channels,
                              point / results.width, point % results.width));
    }
  }
  return output;
}

struct Descriptors {
  Handle input;
  Handle filter;
  Handle convolution;
  Handle output;
};

Descriptors describe(const Api& cudnn) {
  const auto tensor = [&](const Shape& shape) {
    Handle descriptor = cudnn.create("cudnnCreateTensorDescriptor");
    cudnn.call("cudnnSetTensor4dDescriptor", descriptor, nchw, float32, shape.count, shape.channels,
               shape.height, shape.width);
    return descriptor;
  };
  const Descriptors made{tensor(images), cudnn.create("cudnnCreateFilterDescriptor"),
                         cudnn.create("cudnnCreateConvolutionDescriptor"), tensor(results)};
  cudnn.call("cudnnSetFilter4dDescriptor", made.filter, float32, nchw, filters.count,
             filters.channels, filters.height, filters.width);
  const std::array padding = {0, 0};
  const std::array step = {1, 1};
  cudnn.call("cudnnSetConvolutionNdDescriptor", made.convolution, 2, padding.data(), step.data(),
             step.data(), cross_correlation, float32);

  std::array<int, 4> shape{};
  cudnn.call("cudnnGetConvolutionNdForwardOutputDim", made.convolution, made.input, made.filter, 4,
             shape.data());
  if (shape != std::array{results.count, results.channels, results.height, results.width}) {
    throw Defect("cuDNN expects another shape of the result than the CPU does");
  }
  return made;
}

}  // namespace

std::string convolve(const std::string& cudart, const std::string& cudnn) {
  const Runtime runtime(cudart);
  const Api dnn(cudnn, explain_cudnn_error);
  const Descriptors of = describe(dnn);
  const std::vector<float> input = sample_numbers(images.size(), 1);
  const std::vector<float> weights = sample_numbers(filters.size(), 2);
  const std::vector<float> expected = convolve_on_cpu(input, weights);

  return "a convolution was right on " + runtime.on_every_gpu([&] {
    const float one = 1;
    const float zero = 0;
    Handle output = runtime.upload(std::vector<float>(results.size()));
    Handle handle = dnn.create("cudnnCreate");
    std::size_t room = 0;
    dnn.call("cudnnGetConvolutionForwardWorkspaceSize", handle, of.input, of.filter, of.convolution,
             of.output, implicit_gemm, &room);
    dnn.call("cudnnConvolutionForward", handle, &one, of.input, runtime.upload(input), of.filter,
             runtime.upload(weights), of.convolution, implicit_gemm, runtime.allocate(room + 1),
             room, &zero, of.output, output);
    require_equal(runtime.download(output, expected.size()), expected);
    dnn.call("cudnnDestroy", handle);
  });
}

}  // namespace gpusetup
