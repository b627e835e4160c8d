#include "doctor/log.h"

#include <algorithm>
#include <functional>
#include <regex>

#include "base/collections.h"
#include "doctor/placeholders.h"

namespace gpusetup {
namespace {

constexpr std::size_t chunk_size = std::size_t{1} << 20;
/// How much text on each side of a cue is matched, and how far on the next cue may be to count as
/// covered by that.
constexpr std::size_t reach = 300;
constexpr std::size_t stride = 100;
constexpr std::size_t most_matches = 3;
/// A log that repeats one error a million times must not cost a million regular expressions.
constexpr int most_repeats_a_chunk = 20;

/// The patterns are ASCII. Dropping every other byte, and all spacing and quotes, makes UTF-16,
/// UTF-8 and any code page read alike, however a terminal has wrapped the lines.
bool counts(char byte) {
  return byte > ' ' && byte <= '~' && byte != '\'' && byte != '"' && byte != '`';
}

std::string reduced(std::string text) {
  std::erase_if(text, std::not_fn(counts));
  return text;
}

/// What stands before the cue's `&`, or after it.
std::string cue_part(const Diagnosis& diagnosis, std::size_t index) {
  const Strings parts = split(lower(reduced(diagnosis.cue)), "&");
  return index < parts.size() ? parts[index] : "";
}

std::regex compile(const Diagnosis& diagnosis) {
  try {
    return std::regex(reduced(diagnosis.pattern));
  } catch (const std::regex_error& error) {
    fail(Exit::bad_input, {.code = "bad-catalog",
                           .summary = "cannot use the pattern `" + diagnosis.pattern + "`",
                           .cause = error.what(),
                           .remedy = "correct it in diagnoses.tsv"});
  }
}

}  // namespace

void LogReader::add(std::string_view bytes) {
  for (const char byte : bytes) {
    if (in_escape_) {  // A colour code ends at its first letter.
      in_escape_ = (byte < 'A' || byte > 'z' || byte == '[') && byte != '\n';
    } else if (counts(byte)) {
      text_ += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    } else {
      in_escape_ = byte == '\x1b';
    }
  }
  if (text_.size() >= chunk_size) search(false);
}

void LogReader::search_for(const Diagnosis& diagnosis, const std::string& cue, std::size_t end) {
  std::vector<Strings>& found = matches_[&diagnosis];
  const Strings nearby = split(cue_part(diagnosis, 1), "|");
  std::optional<std::regex> pattern;
  int repeats = 0;
  for (std::size_t at = text_.find(cue, searched_);
       at < end && repeats < most_repeats_a_chunk && found.size() < most_matches;
       at = text_.find(cue, at + stride)) {
    if (diagnosis.pattern.empty()) return add_once(found, Strings());

    const std::size_t start = at - std::min(at, reach);
    const std::string window = text_.substr(start, at - start + reach);
    const auto is_there = [&](const std::string& text) { return has(window, text); };
    if (!nearby.empty() && std::ranges::none_of(nearby, is_there)) continue;
    if (!pattern) pattern = compile(diagnosis);
    for (std::sregex_iterator match(window.begin(), window.end(), *pattern), last; match != last;
         ++match) {
      // A match that ends at the end of the window may have been cut short.
      if (match->suffix().length() == 0 && start + window.size() < text_.size()) continue;
      add_once(found, Strings(match->begin() + 1, match->end()));
      ++repeats;
    }
  }
}

void LogReader::search(bool is_last) {
  const std::size_t end = is_last ? text_.size() : text_.size() - reach;
  for (const Diagnosis& diagnosis : catalog_.diagnoses) {
    for (const std::string& cue : split(cue_part(diagnosis, 0), "|")) {
      search_for(diagnosis, cue, end);
    }
  }
  searched_ = std::min(end, reach);
  text_.erase(0, end - searched_);
}

Findings LogReader::finish() {
  search(true);
  Findings findings;
  Strings explained;
  for (const Diagnosis& diagnosis : catalog_.diagnoses) {
    if (contains(explained, diagnosis.finding.code)) continue;
    for (const Strings& captures : matches_[&diagnosis]) {
      const auto finding = filled_in(diagnosis.finding, captures, catalog_);
      if (!finding) continue;
      add_once(findings, *finding);
      explained.push_back(finding->code);
      append(explained, diagnosis.explains);
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

}  // namespace gpusetup
