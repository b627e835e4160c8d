#pragma once

#include "cli/context.h"
#include "cli/reply.h"

namespace gpusetup::commands {

[[nodiscard]] Reply apply(Context& context);  ///< And `plan`.
[[nodiscard]] Reply verify(Context& context);

[[nodiscard]] Reply doctor(Context& context);
[[nodiscard]] Reply check(Context& context);
[[nodiscard]] Reply versions(Context& context);
[[nodiscard]] Reply init(Context& context);

[[nodiscard]] Reply lock(Context& context);
[[nodiscard]] Reply bundle(Context& context);
[[nodiscard]] Reply report(Context& context);

[[nodiscard]] Reply run(Context& context);
[[nodiscard]] Reply env(Context& context);
[[nodiscard]] Reply list(Context& context);
[[nodiscard]] Reply probe(Context& context);

[[nodiscard]] Reply activate(Context& context);
[[nodiscard]] Reply deactivate(Context& context);
[[nodiscard]] Reply rollback(Context& context);
[[nodiscard]] Reply remove(Context& context);
[[nodiscard]] Reply gc(Context& context);

[[nodiscard]] Reply completions(Context& context);
[[nodiscard]] Reply schema(Context& context);
[[nodiscard]] Reply man(Context& context);

}  // namespace gpusetup::commands
