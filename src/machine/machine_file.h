// The `--machine` format, read and written.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/yaml.h"
#include "catalog/catalog.h"
#include "machine/machine.h"

namespace gpusetup {

[[nodiscard]] Strings machine_keys();

/// A GPU given by name alone gets its capability from the catalog. A field that the document omits
/// keeps its value from `machine`.
[[nodiscard]] Machine read_machine(const YamlNode& document, const Catalog& catalog,
                                   Machine machine = {});

/// The known facts, under the keys of the file.
void to_json(nlohmann::ordered_json& json, const Machine& machine);
[[nodiscard]] std::string to_yaml(const Machine& machine);

}  // namespace gpusetup
