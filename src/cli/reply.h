#pragma once

#include "base/finding.h"
#include "base/json.h"
#include "workflow/context.h"

namespace gpusetup {

/// A command's result, as text and as JSON. Only `main` prints it.
struct Reply {
  std::string text;
  Json fields = Json::object();
  Findings findings;
  Exit exit = Exit::done;
  /// Findings that a person has already seen, because they were shown before a long wait.
  Findings shown;
  std::string next;      ///< The command to type next.
  bool is_data = false;  ///< The text is a script or a file, so its lines are never wrapped.
};

/// `error:`, `cause:` and `hint:` lines.
[[nodiscard]] std::string to_text(const Findings& findings);

/// Rows with their columns lined up, each line starting with `indent`.
[[nodiscard]] std::string to_columns(const std::vector<std::vector<std::string>>& rows,
                                     const std::string& indent = "");

/// "gpusetup ARGUMENTS", as the user must type it to reach this program and this home.
[[nodiscard]] std::string command_line(const Context& context, const std::string& arguments);

void print(const Reply& reply, bool as_json);

}  // namespace gpusetup
