#pragma once

#include "catalog/catalog.h"
#include "machine/machine.h"

namespace gpusetup {

/// Adds what the catalog knows of the machine's cards and Visual Studios, so that rules need no
/// look-up. Where a name fits several chips, only what holds for them all is added.
void identify(Machine& machine, const Catalog& catalog);

}  // namespace gpusetup
