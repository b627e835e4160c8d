// What the address of a Python index, or of a page of links, says about the builds on it.
#pragma once

#include "catalog/catalog.h"

namespace gpusetup {

/// "cu118" for ".../whl/cu118" and ".../torch-2.1.0+cu118.html", "cpu" likewise, or else empty.
[[nodiscard]] std::string build_tag_of(const std::string& url);

/// Whether the address is below the one where the catalog has PyTorch's builds.
[[nodiscard]] bool is_pytorchs_address(const std::string& url, const Catalog& catalog);

/// Whether the text names the server of any index or page of links in the catalog.
[[nodiscard]] bool names_makers_index(const std::string& text, const Catalog& catalog);

}  // namespace gpusetup
