#include "verify/code_cache.h"

#include "base/files.h"
#include "base/json.h"

namespace gpusetup {

void to_json(Json& json, const CodeTarget& target) {
  json = {target.ptx_version, target.number, target.suffix};
}

void from_json(const Json& json, CodeTarget& target) {
  target = {json.at(0), json.at(1), json.at(2)};
}

GpuCodeCache::GpuCodeCache(fs::path file) : file_(std::move(file)) {
  try {
    load_json(file_, formats::gpu_code_cache, [&](const Json& json) {
      for (const auto& item : json.at("files").items()) {
        item.value().get_to(known_[item.key()].modules);
      }
    });
  } catch (const Failure&) {
    known_.clear();  // The files are then read again.
  }
}

GpuCode GpuCodeCache::read(const fs::path& library, const std::string& hash) {
  constexpr std::uintmax_t smallest_kept = 1 << 18;
  if (hash.empty() || fs::file_size(library) < smallest_kept) return read_gpu_code(library);
  {
    const std::lock_guard lock(mutex_);
    if (known_.contains(hash)) return known_.at(hash);
  }
  const GpuCode code = read_gpu_code(library);
  const std::lock_guard lock(mutex_);
  has_changed_ = true;
  return known_[hash] = code;
}

void GpuCodeCache::save() const {
  if (!has_changed_) return;
  Json files = Json::object();
  for (const auto& [hash, code] : known_) files[hash] = code.modules;
  try {
    fs::create_directories(file_.parent_path());
    replace_file(file_, Json{{"format", formats::gpu_code_cache}, {"files", files}}.dump());
  } catch (const fs::filesystem_error&) {
    // It only saves time.
  }
}

}  // namespace gpusetup
