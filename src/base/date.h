#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace gpusetup {

/// A day in UTC.
using Date = std::chrono::sys_days;

/// Accepts "2024-06-30", alone or at the start of a timestamp.
[[nodiscard]] std::optional<Date> parse_date(std::string_view text);
[[nodiscard]] std::string date_text(Date date);
[[nodiscard]] Date today();

}  // namespace gpusetup
