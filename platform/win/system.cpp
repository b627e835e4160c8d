#include <array>

#include "platform.h"
#include "win/win32.h"

#include <intrin.h>  // These come after windows.h.
#include <psapi.h>
#include <setupapi.h>

namespace gpusetup::platform {
namespace {

std::filesystem::path file_of(HMODULE module) {
  constexpr DWORD longest = 32768;
  std::wstring name(longest, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), longest));
  return name;
}

/// IsProcessorFeaturePresent knows of AVX only from Windows 10 2004.
bool has_feature(int leaf, std::size_t word, int bit) {
  std::array<int, 4> words{};
  __cpuid(words.data(), 0);
  if (words[0] < leaf) return false;
  __cpuidex(words.data(), leaf, 0);
  return (words.at(word) >> bit & 1) != 0;
}

std::optional<bool> has_battery() {
  constexpr BYTE no_battery = 128;
  SYSTEM_POWER_STATUS power{};
  if (GetSystemPowerStatus(&power) == 0 || power.BatteryFlag == 255) return std::nullopt;
  return (power.BatteryFlag & no_battery) == 0;
}

}  // namespace

Os os() { return Os::windows; }

std::filesystem::path own_executable() { return file_of(nullptr); }

Host host() {
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  // GetVersionEx answers with the newest Windows that the manifest names.
  native_function<LONG WINAPI(OSVERSIONINFOW*)>("RtlGetVersion")(&version);
  return {.platform = {Os::windows, Arch::x86_64},
          .kernel = std::to_string(version.dwMajorVersion) + "." +
                    std::to_string(version.dwMinorVersion) + "." +
                    std::to_string(version.dwBuildNumber),
          .avx = has_feature(1, 2, 28),
          .avx2 = has_feature(7, 1, 5),
          .has_battery = has_battery()};
}

std::chrono::seconds uptime() { return std::chrono::seconds(GetTickCount64() / 1000); }

std::vector<std::string> pci_hardware_ids() {
  std::vector<std::string> ids;
  HDEVINFO devices =
      SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_PRESENT | DIGCF_ALLCLASSES);
  SP_DEVINFO_DATA device{};
  device.cbSize = sizeof device;
  for (DWORD index = 0; SetupDiEnumDeviceInfo(devices, index, &device) != 0; ++index) {
    std::array<wchar_t, 2048> list{};
    SetupDiGetDeviceRegistryPropertyW(devices, &device, SPDRP_HARDWAREID, nullptr,
                                      reinterpret_cast<BYTE*>(list.data()),
                                      sizeof list - 2 * sizeof(wchar_t), nullptr);
    // The ids go from most to least specific, and the last one has the device's class.
    std::wstring_view last;
    for (std::wstring_view id = list.data(); !id.empty(); id = id.data() + id.size() + 1) last = id;
    ids.push_back(narrow(last));
  }
  SetupDiDestroyDeviceInfoList(devices);
  return ids;
}

Library::Library(const std::string& name, Binding /*binding*/)
    : handle_(LoadLibraryW(widen(name).c_str())) {
  if (handle_ == nullptr) problem_ = describe_error(GetLastError()).insert(0, name + ": ");
}

void lower_thread_priority() {}

std::vector<std::filesystem::path> loaded_libraries() {
  std::array<HMODULE, 4096> modules{};
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &bytes);
  std::vector<std::filesystem::path> files;
  for (HMODULE module : modules) {
    if (module != nullptr) files.push_back(file_of(module));
  }
  return files;
}

std::filesystem::path Library::file() const {
  return handle_ == nullptr ? std::filesystem::path() : file_of(static_cast<HMODULE>(handle_));
}

void* Library::symbol(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace gpusetup::platform
