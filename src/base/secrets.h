// Finds passwords and tokens in addresses and variables, so that they are not printed or shared.
#pragma once

#include <map>
#include <string>

namespace gpusetup {

/// The text with the login, any conda token and any secret of a query taken out of every URL in it.
/// A password may hold any character, escaped or not.
[[nodiscard]] std::string without_credentials(const std::string& text);

/// The text with each login that has unescaped characters, such as `/` or `@`, spelt as URL parsers
/// need it. They would otherwise take a part of the password for the server's name.
[[nodiscard]] std::string with_escaped_logins(const std::string& text);

/// Whether the name has a word such as TOKEN or PASSWORD, or the value has a URL with credentials.
[[nodiscard]] bool is_secret_variable(const std::string& name, const std::string& value);
[[nodiscard]] bool has_secret_variable(const std::map<std::string, std::string>& variables);
/// The value as it may be shown.
[[nodiscard]] std::string without_secret(const std::string& name, const std::string& value);

}  // namespace gpusetup
