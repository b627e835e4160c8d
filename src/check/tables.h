// The tables that `versions` prints: the catalog, less the rows that fail with the query.
#pragma once

#include "check/query.h"

namespace gpusetup {

struct Table {
  Strings columns;
  std::vector<Strings> rows;
};

[[nodiscard]] Strings table_topics(const Catalog& catalog);

/// With no topic: for each component, the oldest and newest releases that work.
[[nodiscard]] Table make_table(const std::string& topic, const Query& query,
                               const Catalog& catalog);

}  // namespace gpusetup
