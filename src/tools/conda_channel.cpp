#include "tools/conda_channel.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/url.h"
#include "base/yaml.h"

namespace gpusetup {
namespace {

/// Where conda and mamba look for settings, lowest precedence first.
std::vector<fs::path> settings_files(const Variables& environment) {
  std::vector<fs::path> files = {"/etc/conda/.condarc", "/etc/conda/condarc"};
  const auto add = [&](const char* variable, const Strings& names) {
    const fs::path folder = value_of(environment, variable);
    for (const std::string& name : names) {
      if (!folder.empty()) files.push_back(name.empty() ? folder : folder / name);
    }
  };
  add("MAMBA_ROOT_PREFIX", {".condarc", ".mambarc"});
  add("PROGRAMDATA", {"conda/.condarc", "conda/condarc"});
  add(platform::home_variable(), {".config/conda/.condarc", ".config/conda/condarc",
                                  ".conda/.condarc", ".condarc", ".mambarc"});
  add("CONDARC", {""});
  add("MAMBARC", {""});
  return files;
}

struct Settings {
  std::string alias;
  std::string custom;  ///< From `custom_channels` or `mirrored_channels`.
  std::string listed;  ///< A full URL for conda-forge in `channels`.
};

void read_channels(const Strings& channels, Settings& settings) {
  for (const std::string& channel : channels) {
    if (has(channel, "://") && split(channel, "/").back() == channel_name) {
      settings.listed = channel;
      return;
    }
  }
}

/// Expands `${NAME}` as micromamba does, since that is how users keep a password out of the file.
YamlNode expanded(YamlNode node, const Variables& environment) {
  if (has(node.value, "${")) {
    for (const auto& [name, value] : environment) {
      node.value = replace_all(node.value, "${" + name + "}", value);
    }
  }
  for (YamlNode& child : node.children) child = expanded(child, environment);
  return node;
}

void read_setting(const YamlNode& setting, Settings& settings) {
  if (setting.key == "channel_alias") settings.alias = setting.value;
  Strings values;
  for (const YamlNode& child : setting.children) {
    values.push_back(child.value);
    if (child.key != channel_name) continue;
    if (setting.key == "custom_channels") settings.custom = join_url(child.value, channel_name);
    if (setting.key == "mirrored_channels" && !child.children.empty()) {
      settings.custom = child.children.front().value;
    }
  }
  if (setting.key == "channels") read_channels(values, settings);
}

}  // namespace

CondaChannel find_conda_channel(const Variables& environment) {
  Settings settings;
  for (const fs::path& file : settings_files(environment)) {
    std::error_code unreadable;
    if (!fs::is_regular_file(file, unreadable)) continue;
    for (const YamlNode& setting : load_yaml(file, RepeatedKeys::first_counts).children) {
      read_setting(expanded(setting, environment), settings);
    }
  }
  for (const std::string prefix : {"CONDA_", "MAMBA_"}) {
    const std::string alias = value_of(environment, prefix + "CHANNEL_ALIAS");
    if (!alias.empty()) settings.alias = alias;
    read_channels(split(value_of(environment, prefix + "CHANNELS"), ","), settings);
  }

  std::string url = settings.alias.empty() ? "" : join_url(settings.alias, channel_name);
  if (!settings.custom.empty()) url = settings.custom;
  if (!settings.listed.empty()) url = settings.listed;
  return {with_escaped_logins(url), !settings.listed.empty()};
}

std::string conda_subdir(Platform platform) {
  const bool is_arm = platform.arch == Arch::aarch64;
  if (platform.os == Os::windows) return is_arm ? "win-arm64" : "win-64";
  if (platform.os == Os::macos) return is_arm ? "osx-arm64" : "osx-64";
  return is_arm ? "linux-aarch64" : "linux-64";
}

}  // namespace gpusetup
