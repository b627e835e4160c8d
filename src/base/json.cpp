#include "base/json.h"

#include <fmt/core.h>
#include <iterator>
#include <utility>

#include "base/files.h"
#include "base/url.h"

namespace gpusetup {
namespace {

void check_format(const fs::path& file, int format, int newest) {
  if (format <= newest) return;
  fail(Exit::bad_input,
       {.code = "newer-format",
        .summary = fmt::format("cannot read `{}`", file.string()),
        .cause = fmt::format("it has format {}, and this gpusetup knows formats up to {}", format,
                             newest),
        .remedy = "use the newer gpusetup that wrote it, or another `--home`"});
}

/// Gives the parser a file's bytes a block at a time. One with no file marks the end.
class FileIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  FileIterator() = default;
  explicit FileIterator(InputFile& input) : input_(&input), block_(input.read()) {}

  reference operator*() const { return block_.front(); }
  FileIterator& operator++() {
    block_.remove_prefix(1);
    if (block_.empty()) block_ = input_->read();
    return *this;
  }
  bool operator==(const FileIterator& other) const {
    return block_.empty() == other.block_.empty();
  }

 private:
  InputFile* input_ = nullptr;
  std::string_view block_;
};

bool load(const fs::path& file, int newest, const Json::parser_callback_t& filter,
          const std::function<void(const Json&)>& read) {
  if (!fs::exists(file)) return false;
  try {
    InputFile input(file);
    const Json json = Json::parse(FileIterator(input), FileIterator(), filter);
    input.close();
    check_format(file, json.at("format"), newest);
    read(json);
  } catch (const Json::exception& error) {
    fail(Exit::bad_input,
         {.code = "damaged-home",
          .summary = fmt::format("cannot read `{}`", file.string()),
          .cause = error.what(),
          .remedy = "if it belongs to a stack, `gpusetup remove` that stack and apply its recipe "
                    "again; otherwise delete the file"});
  } catch (const UnknownValue& unknown) {
    fail(Exit::bad_input, {.code = "newer-format",
                           .summary = fmt::format("cannot read `{}`", file.string()),
                           .cause = unknown.what(),
                           .remedy = "use the gpusetup that wrote it, or another `--home`"});
  }
  return true;
}

}  // namespace

void to_json(Json& json, const Finding& finding) {
  json = {{"code", finding.code},
          {"severity", to_string(finding.severity)},
          {"summary", without_credentials(finding.summary)},
          {"cause", without_credentials(finding.cause)},
          {"remedy", without_credentials(finding.remedy)}};
}

void from_json(const Json& json, Finding& finding) {
  finding = {.code = json.at("code"),
             .summary = json.at("summary"),
             .cause = json.at("cause"),
             .remedy = json.at("remedy")};
  for (const Severity severity : {Severity::note, Severity::warning}) {
    if (json.at("severity").get<std::string>() == to_string(severity)) finding.severity = severity;
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void save_json(const fs::path& file, int format, const Json& fields) {
  Json json = {{"format", format}};
  json.update(fields);
  update_file(file, to_text(json));
}

bool load_json(const fs::path& file, int newest, const std::function<void(const Json&)>& read) {
  return load(file, newest, nullptr, read);
}

void write_json_list(const fs::path& file, int format, const std::string& key,
                     const std::function<void(const EachItem&)>& give_items) {
  constexpr std::size_t batch = std::size_t{128} << 10;
  OutputFile output(file);
  std::string text = fmt::format(R"({{"format": {}, "{}": [)", format, key);
  const char* separator = "\n";
  give_items([&](const Json& item) {
    text += std::exchange(separator, ",\n") + item.dump();
    if (text.size() > batch) output.write(std::exchange(text, {}));
  });
  output.write(text + "\n]}\n");
  output.close();
}

bool load_json_list(const fs::path& file, int newest, const char* key, const EachItem& read) {
  const auto take_items = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using Event = Json::parse_event_t;
    // It comes first, and items of a newer format could not be read.
    if (depth == 1 && event == Event::value && parsed.is_number()) {
      check_format(file, parsed, newest);
    }
    if (depth != 2 || event != Event::object_end) return true;
    read(parsed);
    return false;
  };
  return load(file, newest, take_items, [&](const Json& rest) { (void)rest.at(key); });
}

}  // namespace gpusetup
