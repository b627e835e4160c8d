#include "inspect/api.h"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "base/text.h"

namespace gpusetup {

Api::Api(const std::string& name, Explain explain) : library_(name), explain_(explain) {
  if (!library_.problem().empty()) throw Defect(library_.problem());
}

void Api::require(const char* function, int status) const {
  if (status != 0) throw Defect(fmt::format("{}: {}", function, explain_(*this, status)));
}

std::string on_every_gpu(int count, const std::function<void(int)>& work) {
  if (count <= 0) throw Defect("CUDA finds no device");
  Strings defects;
  for (int device = 0; device < count; ++device) {
    try {
      work(device);
    } catch (const Defect& defect) {
      defects.push_back(fmt::format("GPU {}: {}", device, defect.what()));
    }
  }
  if (!defects.empty()) throw Defect(join(defects, "\n"));
  return counted(static_cast<std::size_t>(count), "GPU");
}

std::vector<float> sample_numbers(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> numbers(count);
  for (float& number : numbers) number = static_cast<float>(random() % 9) - 4;
  return numbers;
}

void require_equal(const std::vector<float>& computed, const std::vector<float>& expected) {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    // Written so that a NaN fails.
    if (std::abs(computed[index] - expected[index]) < 0.01F) continue;
    throw Defect(fmt::format("wrong answer: value {} of {} is {}, and the CPU has {}", index,
                             expected.size(), computed[index], expected[index]));
  }
}

std::chrono::duration<double> time_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace gpusetup
