// Includes the whole JSON library, which is slow to compile: headers use json_fwd.hpp instead.
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>

#include "base/finding.h"
#include "base/formats.h"
#include "os.h"

namespace gpusetup {

using Json = nlohmann::ordered_json;

/// Thrown by a reader for what it could only drop, which would install half of what was meant.
class UnknownValue : public std::runtime_error {
 public:
  UnknownValue(const std::string& kind, const std::string& value)
      : runtime_error("it has the " + kind + " `" + value +
                      "`, which this gpusetup does not know") {}
};

inline void to_json(Json& json, Os os) { json = to_string(os); }
inline void to_json(Json& json, Arch arch) { json = to_string(arch); }
void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);

/// Indented, with a final newline. Bytes that are not UTF-8, which a program's output can hold,
/// are replaced.
[[nodiscard]] std::string to_text(const Json& json);

/// Writes a file of the home whole or not at all, marked with the version of its format.
void save_json(const std::filesystem::path& file, int format, const Json& fields);
/// Hands such a file's content to `read`. Returns false if there is no file, and fails if the file
/// is damaged or its format is past `newest`, which is one of `formats`.
bool load_json(const std::filesystem::path& file, int newest,
               const std::function<void(const Json&)>& read);

// The same for a file of one list of objects, which is too long to hold as a document.

using EachItem = std::function<void(const Json&)>;
void write_json_list(const std::filesystem::path& file, int format, const std::string& key,
                     const std::function<void(const EachItem&)>& give_items);
bool load_json_list(const std::filesystem::path& file, int newest, const char* key,
                    const EachItem& read);

template <typename Value>
[[nodiscard]] Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
[[nodiscard]] std::optional<Value> optional_field(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return std::nullopt;
  return found->template get<Value>();
}

}  // namespace gpusetup
