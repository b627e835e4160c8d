#pragma once

#include <string>
#include <string_view>

namespace gpusetup {

/// The spelling by which Python's indexes compare names: "zope-interface" for "Zope.Interface".
[[nodiscard]] std::string normalized_name(std::string_view name);

/// The normalized name that a requirement starts with: "foo-bar" for "Foo_Bar[extra]>=1".
[[nodiscard]] std::string package_of(const std::string& requirement);

}  // namespace gpusetup
