#include "lock/part.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

struct StoredRequest {
  Part::Name name;
  std::string text;
  Request request;
  std::size_t frameworks = 0;
};

TEST(Part, ReadsAndWritesEachRequestAsFormat1HasIt) {
  const std::vector<StoredRequest> stored = {
      {Part::toolkit, "cudart, nvcc", Archives{{"cudart", "nvcc"}}},
      {Part::toolkit, "nvcc; samples; cuda ab; cudnn cd",
       Archives{{"nvcc"}, true, {{"cuda", "ab"}, {"cudnn", "cd"}}}},
      {Part::toolkit, "; cuda ab", Archives{.supplied = {{"cuda", "ab"}}}},
      {Part::samples, "for CUDA 12.9", Archives{.for_cuda = "12.9"}},
      {Part::samples, "ab", Archives{.supplied = {{"samples", "ab"}}}},
      {Part::files, "files", Archives()},
      {Part::java, "openjdk=8", CondaEnvironment{{"openjdk=8"}}},
      {Part::opencl, "the system's own", CondaEnvironment()},
      {Part::wheels, "python 3.7\n\na; os_name == 'nt'",
       Wheels{"3.7", "", {}, {"a; os_name == 'nt'"}}},
      {Part::wheels, "python 3.9\n{index}\ntorch\ncu118",
       Wheels{"3.9", "{index}", {{"torch", "cu118"}}}, 1},
      {Part::wheels, "python 3.9\n\ntorch\ncustom\nab\nb\na",
       Wheels{"3.9", "", {{"torch", "custom", "ab"}}, {"b", "a"}}, 1}};
  for (const auto& [name, text, request, frameworks] : stored) {
    EXPECT_TRUE(read_request(name, text, frameworks) == request) << text;
    EXPECT_EQ(request_text({name, request}), text);
  }
}

TEST(Part, TheOrderOfPackagesChangesNoRequest) {
  EXPECT_TRUE((Wheels{.packages = {"a", "b"}} == Wheels{.packages = {"b", "a"}}));
  EXPECT_FALSE((Wheels{.packages = {"a", "b"}} == Wheels{.packages = {"a"}}));
}

}  // namespace

}  // namespace gpusetup
