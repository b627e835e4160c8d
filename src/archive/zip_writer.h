#pragma once

#include <string>

namespace gpusetup {

/// The bytes of a zip file that holds one small member. They are the same on every call.
[[nodiscard]] std::string zip_of(const std::string& name, const std::string& content);

}  // namespace gpusetup
