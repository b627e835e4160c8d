#include <atomic>

#include "platform.h"
#include "win/win32.h"

namespace gpusetup::platform {
namespace {

std::atomic<DWORD> write_error = 0;

DWORD handle_of(Stream stream) {
  return stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE;
}

bool is_console(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) != 0;
}

}  // namespace

// A console shows any text whatever its code page; a file or a pipe gets UTF-8.
void write(Stream stream, std::string_view text) {
  const DWORD which = handle_of(stream);
  DWORD written = 0;
  if (text.empty()) return;
  BOOL succeeded = FALSE;
  if (is_console(which)) {
    const std::wstring wide = widen(text);
    succeeded = WriteConsoleW(GetStdHandle(which), wide.data(), static_cast<DWORD>(wide.size()),
                              &written, nullptr);
  } else {
    succeeded = WriteFile(GetStdHandle(which), text.data(), static_cast<DWORD>(text.size()),
                          &written, nullptr);
  }
  if (succeeded == 0) write_error = GetLastError();
}

std::string write_problem() { return write_error == 0 ? "" : describe_error(write_error); }

bool can_prompt() { return is_console(STD_INPUT_HANDLE) && is_console(STD_ERROR_HANDLE); }

// A console that cannot move its cursor by escape sequences does not count as a terminal.
std::optional<int> terminal_columns(Stream stream) {
  HANDLE console = GetStdHandle(handle_of(stream));
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleMode(console, &mode) == 0 || GetConsoleScreenBufferInfo(console, &screen) == 0 ||
      SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) == 0) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

}  // namespace gpusetup::platform
