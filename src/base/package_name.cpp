#include "base/package_name.h"

#include "base/text.h"

namespace gpusetup {

std::string normalized_name(std::string_view name) { return join(split(lower(name), "-_."), "-"); }

std::string package_of(const std::string& requirement) {
  return normalized_name(requirement.substr(0, requirement.find_first_of(" [(<>=!~;@")));
}

}  // namespace gpusetup
