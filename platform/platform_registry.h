// Windows' registry. Other systems have an empty one that cannot be written. Keys are named in
// full, as `HKCU\Environment`, and faults are thrown as std::system_error.
#pragma once

#include <optional>
#include <string>

namespace gpusetup::platform {

struct RegistryText {
  std::string text;      ///< As stored, with any %NAME% left in.
  bool expands = false;  ///< REG_EXPAND_SZ, as opposed to REG_SZ.

  friend bool operator==(const RegistryText&, const RegistryText&) = default;
};

/// Nothing if there is no such value. Throws if the value is not text.
[[nodiscard]] std::optional<RegistryText> read_registry(const std::string& key,
                                                        const std::string& name);
/// Sets the named value, or deletes it if `value` is nothing.
void write_registry(const std::string& key, const std::string& name,
                    const std::optional<RegistryText>& value);
/// Tells Explorer, so that the terminals it starts from now on get the new variables.
void announce_new_variables();

}  // namespace gpusetup::platform
