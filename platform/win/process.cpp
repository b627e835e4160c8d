#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>

#include "platform.h"
#include "win/command_line.h"
#include "win/win32.h"

#include <shellapi.h>  // After windows.h.

namespace gpusetup::platform {
namespace {

constexpr std::size_t kept_bytes = std::size_t{16} << 20;
constexpr DWORD pipe_bytes = DWORD{1} << 20;
constexpr DWORD poll_milliseconds = 10;
/// Exit codes from here up are the system's: an exception, or a DLL that would not load.
constexpr DWORD first_fatal_status = 0xC0000000;

std::wstring upper(std::wstring text) {
  CharUpperBuffW(text.data(), static_cast<DWORD>(text.size()));
  return text;
}

/// Windows wants the names sorted, and unique when case is ignored.
std::wstring environment_block(const Variables& variables) {
  std::map<std::wstring, std::wstring> entries;
  for (const auto& [name, value] : variables) {
    entries[upper(widen(name))] = widen(name) + L'=' + widen(value);
  }
  std::wstring block;
  for (const auto& [name, entry] : entries) block += entry + L'\0';
  return block + L'\0';
}

/// Not an OVERLAPPED pipe, which console programs cannot be given; so it is polled.
class Pipe {
 public:
  Pipe() {
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    if (CreatePipe(&reader, &writer, &inherited, pipe_bytes) == 0) {
      throw std::system_error(to_error_code(GetLastError()), "cannot create a pipe");
    }
    reader_ = own(reader);
    writer_ = own(writer);
  }

  [[nodiscard]] HANDLE writer() const { return writer_.get(); }

  /// Returns whether there was anything to read.
  bool read_into(std::string& text) const {
    DWORD count = 0;
    if (PeekNamedPipe(reader_.get(), nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0) {
      return false;
    }
    std::string block(count, '\0');
    ReadFile(reader_.get(), block.data(), count, &count, nullptr);
    text.append(block, 0, count);
    if (text.size() > kept_bytes) text.erase(0, kept_bytes / 2);
    return true;
  }

 private:
  Handle reader_;
  Handle writer_;
};

/// A process in its own job object, which also holds the process's descendants. They are all killed
/// when this object is destroyed, or when gpusetup ends for any reason.
class Child {
 public:
  /// With no `streams`, the child shares the terminal.
  Child(const Command& command, std::vector<HANDLE> streams) {
    std::wstring program = widen(command.arguments.front());
    std::optional<std::string> line = command_line(command.arguments);
    if (is_batch_file(command.arguments.front())) {
      std::array<wchar_t, MAX_PATH> system{};
      program.assign(system.data(), GetSystemDirectoryW(system.data(), MAX_PATH));
      program += L"\\cmd.exe";
      line = batch_command_line(command.arguments);
    }
    if (line) {
      start(program, widen(*line), command, streams);
    } else {
      problem_ = "a batch file cannot safely be given an argument with `\"`, `%` or a line break";
    }
  }

  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] bool ends_within(DWORD milliseconds) const {
    return WaitForSingleObject(process_.get(), milliseconds) != WAIT_TIMEOUT;
  }
  void kill() const { TerminateJobObject(job_.get(), 1); }
  /// Lets whatever the child left running, such as a server, outlive gpusetup.
  void let_go() const { limit_job(0); }
  [[nodiscard]] DWORD exit_code() const {
    DWORD code = 1;
    GetExitCodeProcess(process_.get(), &code);
    return code;
  }

 private:
  void limit_job(DWORD flags) const {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  }

  void start(const std::wstring& program, std::wstring line, const Command& command,
             std::vector<HANDLE>& streams) {
    STARTUPINFOEXW startup{};
    startup.StartupInfo.cb = sizeof startup;
    DWORD flags = CREATE_UNICODE_ENVIRONMENT | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT;
    SIZE_T list_size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &list_size);
    std::vector<char> list(list_size);
    startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list.data());
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &list_size);
    if (streams.empty()) {
      flags |= CREATE_DEFAULT_ERROR_MODE;
      streams = {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                 GetStdHandle(STD_ERROR_HANDLE)};
    } else {
      // Without this list the child would also inherit pipes that other threads have just made.
      UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                streams.data(), streams.size() * sizeof(HANDLE), nullptr, nullptr);
    }
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdInput = streams[0];
    startup.StartupInfo.hStdOutput = streams[1];
    startup.StartupInfo.hStdError = streams[2];

    std::wstring variables = environment_block(command.environment);
    PROCESS_INFORMATION started{};
    if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags,
                       variables.data(),
                       command.directory.empty() ? nullptr : command.directory.c_str(),
                       &startup.StartupInfo, &started) == 0) {
      problem_ = describe_error(GetLastError());
    } else {
      process_ = own(started.hProcess);
      limit_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
      AssignProcessToJobObject(job_.get(), process_.get());
      ResumeThread(own(started.hThread).get());
    }
    DeleteProcThreadAttributeList(startup.lpAttributeList);
  }

  Handle job_ = own(CreateJobObjectW(nullptr, nullptr));
  Handle process_;
  std::string problem_;
};

/// The manifest asks for long paths too, but is heeded only where an administrator has set
/// LongPathsEnabled. This flag of the process is not documented; Go's runtime sets it likewise.
void allow_long_paths() {
  constexpr std::size_t flags_offset = 3;
  constexpr BYTE is_long_path_aware = 0x80;
  if (auto* current_peb = native_function<BYTE * WINAPI()>("RtlGetCurrentPeb")) {
    current_peb()[flags_offset] |= is_long_path_aware;
  }
}

}  // namespace

void prepare_process() {
  // Microsoft's std::filesystem reads narrow text in this locale. For MinGW's, see platform/mingw.
  (void)std::setlocale(LC_CTYPE, ".UTF8");
  // Children inherit this, so that a missing DLL or a crash is an exit code and not a dialogue.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  allow_long_paths();
}

std::vector<std::string> arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> texts;
  for (int index = 1; index < count; ++index) texts.push_back(narrow(words[index]));
  LocalFree(words);
  return texts;
}

std::string default_search_path() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  return narrow(folder);
}

Variables environment() {
  Variables variables;
  wchar_t* block = GetEnvironmentStringsW();
  for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    // The names that hold each drive's current folder start with `=`.
    if (const std::size_t equals = entry.find(L'=', 1); equals != std::wstring_view::npos) {
      variables.emplace(narrow(upper(std::wstring(entry.substr(0, equals)))),
                        narrow(entry.substr(equals + 1)));
    }
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

Outcome run(const Command& command) {
  Outcome outcome;
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const Handle no_input = own(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                          &inherited, OPEN_EXISTING, 0, nullptr));
  const Pipe output;
  const Pipe errors;
  const Child child(command, {no_input.get(), output.writer(), errors.writer()});
  if (!child.problem().empty()) return {.errors = child.problem()};

  const auto read_pipes = [&] {
    const bool had_output = output.read_into(outcome.output);
    return errors.read_into(outcome.errors) || had_output;
  };
  const auto deadline = std::chrono::steady_clock::now() + command.time_limit;
  bool timed_out = false;
  while (!timed_out && !child.ends_within(read_pipes() ? 0 : poll_milliseconds)) {
    timed_out = std::chrono::steady_clock::now() > deadline;
  }
  // MSBuild leaves helpers behind, which hold files of the build open.
  child.kill();
  while (read_pipes()) {
  }

  const DWORD code = child.exit_code();
  outcome.code = static_cast<int>(code);
  const bool crashed = (code & 0xFFFF0000) == first_fatal_status;
  outcome.end = crashed ? Outcome::End::crashed : Outcome::End::exited;
  if (timed_out) outcome.end = Outcome::End::timed_out;
  return outcome;
}

// Windows cannot replace a process, so gpusetup waits and then exits with the child's code.
std::string become(const Command& command) {
  // gpusetup ignores Ctrl-C, since the child gets it too and may choose to keep running.
  SetConsoleCtrlHandler([](DWORD event) -> BOOL { return event <= CTRL_BREAK_EVENT; }, TRUE);
  const Child child(command, {});
  if (!child.problem().empty()) return child.problem();
  (void)child.ends_within(INFINITE);
  child.let_go();
  ExitProcess(child.exit_code());
}

}  // namespace gpusetup::platform
