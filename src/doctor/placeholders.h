#pragma once

#include "base/finding.h"
#include "catalog/catalog.h"

namespace gpusetup {

/// The finding with each {N} and {look-up:N} of catalog/diagnoses.tsv replaced. Nothing if a
/// look-up has no answer in the catalog, so that a more general row can match instead.
[[nodiscard]] std::optional<Finding> filled_in(Finding finding, const Strings& captures,
                                               const Catalog& catalog);

}  // namespace gpusetup
