#include "platform.h"
#include "win/win32.h"

#include <tlhelp32.h>  // After windows.h.

namespace gpusetup::platform {

std::vector<Process> other_processes(const std::string& /*variable*/) {
  constexpr DWORD longest_path = 32768;
  std::vector<Process> processes;
  const Handle snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{sizeof entry};
  for (BOOL found = Process32FirstW(snapshot.get(), &entry); found != 0;
       found = Process32NextW(snapshot.get(), &entry)) {
    const DWORD id = entry.th32ProcessID;
    const Handle process = own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
    std::wstring path(longest_path, L'\0');
    DWORD size = longest_path;
    if (id == GetCurrentProcessId() || !process ||
        QueryFullProcessImageNameW(process.get(), 0, path.data(), &size) == 0) {
      continue;
    }
    path.resize(size);
    processes.push_back({id, narrow(entry.szExeFile), {narrow(path)}});
  }
  return processes;
}

}  // namespace gpusetup::platform
