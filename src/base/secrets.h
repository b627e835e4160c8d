// Finds passwords and tokens in addresses and variables, so that they are not printed or shared.
#pragma once

#include <map>
#include <string>

namespace gpusetup {

/// The text with the login, any conda token and any secret query value removed from every URL. A
/// password may hold any character, escaped or not.
[[nodiscard]] std::string without_credentials(const std::string& text);

/// The text with characters such as `/` or `@` percent-encoded in each URL's login. URL parsers
/// would otherwise take a part of the password for the server's name.
[[nodiscard]] std::string with_escaped_logins(const std::string& text);

/// Whether the name has a word such as TOKEN or PASSWORD, or the value has a URL with credentials.
[[nodiscard]] bool is_secret_variable(const std::string& name, const std::string& value);
[[nodiscard]] bool has_secret_variable(const std::map<std::string, std::string>& variables);
/// The value with credentials removed from its URLs; empty if the name marks it as a secret.
[[nodiscard]] std::string without_secret(const std::string& name, const std::string& value);

}  // namespace gpusetup
