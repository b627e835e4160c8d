// Reads the strings, lists and dictionaries that a Python file spells out, without running it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpusetup {

struct PythonValue {
  std::optional<std::string> text;  ///< Set for a string.
  std::vector<PythonValue> items;   ///< A list's, or a dictionary's values.
  std::string key;                  ///< Its own, in a dictionary.
  int line = 0;
  bool is_whole = true;  ///< False if running the file could give more than this.
};

class PythonSource {
 public:
  explicit PythonSource(const std::string& text);

  /// The value last given to a keyword argument, a variable or a dictionary's key of this name.
  [[nodiscard]] std::optional<PythonValue> value_of(const std::string& name) const;
  /// The same for an argument of `setup`, whose name may be too common to look for everywhere.
  [[nodiscard]] std::optional<PythonValue> setup_argument(const std::string& name) const;
  [[nodiscard]] std::vector<PythonValue> strings() const;
  [[nodiscard]] bool imports(const std::string& module) const;

  struct Token {
    std::string text;
    bool is_string = false;
    int line = 0;
    int depth = 0;  ///< The brackets that are open before it.
  };

 private:
  std::vector<Token> tokens_;
};

}  // namespace gpusetup
