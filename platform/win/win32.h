// Helpers shared by the code that calls Windows.
#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace gpusetup::platform {

[[nodiscard]] std::wstring widen(std::string_view text);
[[nodiscard]] std::string narrow(std::wstring_view text);

/// Windows' own message for the error, in the user's language.
[[nodiscard]] std::string describe_error(DWORD error);
/// An error code that compares with std::errc in the same way under every standard library.
[[nodiscard]] std::error_code to_error_code(DWORD error);

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Takes ownership of a handle. Both failure values, null and INVALID_HANDLE_VALUE, give null.
[[nodiscard]] inline Handle own(HANDLE handle) {
  return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

/// A function of ntdll.dll, which has no import library in the SDK.
template <typename Signature>
[[nodiscard]] Signature* native_function(const char* name) {
  return reinterpret_cast<Signature*>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name)));
}

}  // namespace gpusetup::platform
