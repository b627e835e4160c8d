#pragma once

#include <stdexcept>

namespace gpusetup {

class BadArchive : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// An archive that would reach outside its folder, or create what is not a file.
class UnsafeArchive : public BadArchive {
  using BadArchive::BadArchive;
};

}  // namespace gpusetup
