#pragma once

#include "catalog/catalog.h"
#include "machine/machine.h"

namespace gpusetup {

/// Adds what the catalog knows of the machine's cards and Visual Studios, so that rules need no
/// look-up. Where a card's name fits several chips, only the facts true of every chip are added.
void identify(Machine& machine, const Catalog& catalog);

}  // namespace gpusetup
