#include "base/secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/collections.h"
#include "base/text.h"

namespace gpusetup {
namespace {

constexpr std::string_view scheme_end = "://";
constexpr std::size_t longest_login = 2048;
constexpr auto nowhere = std::string_view::npos;

bool is_plain(char letter, std::string_view others) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || others.find(letter) != nowhere;
}

std::string_view authority_of(std::string_view text) {
  return text.substr(0, text.find_first_of("/?# \t\r\n\"`"));
}

enum class Host { impossible, possible, certain };

/// `mirror:8080` is only a possible host, since it could also be a user and the start of a
/// password.
Host judge_host(std::string_view text) {
  if (text.starts_with('[')) return has(text, "]") ? Host::certain : Host::impossible;
  text = text.substr(0, text.find_last_not_of(":,.;)'") + 1);  // Drop trailing punctuation.
  const std::string_view name = text.substr(0, text.find(':'));
  const auto is_of_name = [](char letter) {
    return is_plain(letter, "._-") || !is_ascii({&letter, 1});
  };
  if (name.empty() || !std::ranges::all_of(name, is_of_name) ||
      (name != text && !parse_number(text.substr(name.size() + 1)))) {
    return Host::impossible;
  }
  return has(name, ".") || name == "localhost" ? Host::certain : Host::possible;
}

/// The length of the login with its `@`, at the start of what follows "://".
std::size_t login_size(std::string_view rest) {
  const std::string_view authority = authority_of(rest);
  const std::size_t plain_size = authority.rfind('@') + 1;
  const Host host = judge_host(authority.substr(plain_size));
  if (host == Host::certain || !has(authority, ":")) return plain_size;

  // The password may go on past a character that would end a well-formed login.
  std::string_view line = rest.substr(0, longest_login);
  line = line.substr(0, line.find_first_of("\r\n"));
  if (host == Host::possible) line = line.substr(0, line.find(scheme_end));
  std::size_t size = plain_size;
  for (std::size_t at = line.find('@', plain_size); at != nowhere; at = line.find('@', at + 1)) {
    const Host later = judge_host(authority_of(line.substr(at + 1)));
    if (later == Host::certain) return at + 1;
    if (later == Host::possible) size = at + 1;
  }
  return size;
}

/// In `me:p@a.b/c@host.org/file` a parser sees the server `a.b`, which may be half a password.
std::size_t longest_login_size(std::string_view rest) {
  const std::size_t size = login_size(rest);
  if (!has(rest.substr(0, size), ":")) return size;
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n\"`", size));
  const std::size_t last = word.rfind('@') + 1;
  const bool is_before_server =
      judge_host(authority_of(word.substr(last))) == Host::certain && has(word.substr(last), "/");
  return is_before_server ? last : size;
}

std::string without_conda_token(std::string rest) {
  if (const std::size_t path = rest.find('/');
      path != std::string::npos && rest.compare(path, 3, "/t/") == 0) {
    rest.erase(path, rest.find_first_of("/?#", path + 3) - path);
  }
  return rest;
}

/// Signed URLs carry their secret in the query string.
std::string without_secret_parameters(std::string rest) {
  for (std::size_t at = rest.find('?'); at < rest.size(); at = rest.find('&', at + 1)) {
    const std::size_t equals = rest.find_first_of("=&", at + 1);
    if (equals == std::string::npos || rest[equals] == '&') continue;
    const std::string name = lower(rest.substr(at, equals - at));
    for (const char* word :
         {"token", "sig", "key", "secret", "pass", "pwd", "auth", "credential", "jwt"}) {
      if (has(name, word)) rest.erase(equals + 1, rest.find_first_of("&#", equals) - equals - 1);
    }
  }
  return rest;
}

std::string escaped_login(std::string_view login) {
  std::string escaped;
  for (std::size_t at = 0; at < login.size(); ++at) {
    const char letter = login[at];
    const bool is_escape =
        letter == '%' && at + 2 < login.size() && parse_number(login.substr(at + 1, 2), 16);
    escaped += is_escape || is_plain(letter, "._~-") || at == login.find(':')
                   ? std::string(1, letter)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return escaped;
}

bool has_secret_name(const std::string& name) {
  static const Strings secret_words = {"TOKEN", "SECRET", "PASSWORD", "PASSWD",     "PASSPHRASE",
                                       "PASS",  "KEY",    "APIKEY",   "CREDENTIALS"};
  const Strings words = split(upper(name), "_");
  // HF_TOKEN_PATH says only where a secret is.
  if (words.empty() || contains(Strings{"PATH", "FILE", "DIR"}, words.back())) return false;
  return std::ranges::any_of(words, [](const std::string& word) {
    return contains(secret_words, word) || word.ends_with("PASSWORD");
  });
}

}  // namespace

std::string without_credentials(const std::string& text) {
  std::string result = text;
  for (std::size_t at = result.find(scheme_end); at != nowhere; at = result.find(scheme_end, at)) {
    at += scheme_end.size();
    result.erase(at, longest_login_size(std::string_view(result).substr(at)));
    const std::size_t size = result.find_first_of(" \t\r\n\"`", at) - at;
    result.replace(at, size,
                   without_secret_parameters(without_conda_token(result.substr(at, size))));
  }
  return result;
}

std::string with_escaped_logins(const std::string& text) {
  std::string result = text;
  for (std::size_t at = result.find(scheme_end); at != nowhere; at = result.find(scheme_end, at)) {
    at += scheme_end.size();
    const std::string_view rest = std::string_view(result).substr(at);
    const std::size_t size = login_size(rest);
    // Leave alone a URL with no login, or one like `mirror:8080/a@b` that is already well formed.
    if (size == 0 || judge_host(authority_of(rest)) != Host::impossible) continue;
    result.replace(at, size - 1, escaped_login(rest.substr(0, size - 1)));
  }
  return result;
}

bool is_secret_variable(const std::string& name, const std::string& value) {
  return without_secret(name, value) != value;
}

bool has_secret_variable(const std::map<std::string, std::string>& variables) {
  return std::ranges::any_of(variables, [](const auto& variable) {
    return is_secret_variable(variable.first, variable.second);
  });
}

std::string without_secret(const std::string& name, const std::string& value) {
  return has_secret_name(name) ? "" : without_credentials(value);
}

}  // namespace gpusetup
