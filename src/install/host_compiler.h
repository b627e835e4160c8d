#pragma once

#include "catalog/catalog.h"
#include "environment/folders.h"
#include "lock/lock.h"
#include "machine/machine.h"

namespace gpusetup {

/// Makes the GCC that micromamba has just installed work from its folder, and gives it its
/// usual names. `expose_compiler` must follow.
void finish_compiler(const StackFolders& folders, Arch arch);

/// Mends the compiler flags of a Python whose path has a space, which conda writes as it is.
void escape_folder_in_build_flags(const StackFolders& folders);

/// Writes the scripts that start that GCC. They depend on the host, and so are brought up to
/// date by every `apply`. A generation of an earlier release has none.
void expose_compiler(const Lock& lock, const StackFolders& folders, const Machine& host,
                     const Catalog& catalog);

/// Nothing if builds with that GCC find the system's libraries.
[[nodiscard]] Findings note_hidden_libraries(const Lock& lock, const StackFolders& folders,
                                             const Machine& host, const Catalog& catalog);

/// Prepares the stack's Python for extensions that its compiler builds.
void prepare_python_for_builds(const Lock& lock, const StackFolders& folders);

}  // namespace gpusetup
