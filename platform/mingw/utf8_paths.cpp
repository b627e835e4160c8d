// GCC 12.2's std::filesystem gives a path's text as UTF-8, but decodes text in the C locale, one
// byte per character (GCC bug 95048). The linker substitutes this function for that decoder.
#include <locale>

#include "win/win32.h"

namespace gpusetup::platform {

std::codecvt_base::result read_utf8(const void* facet, std::mbstate_t& state, const char* from,
                                    const char* from_end, const char*& from_next, wchar_t* to,
                                    const wchar_t* to_end,
                                    wchar_t*& to_next) asm("__wrap_" GPUSETUP_NARROW_READER);

std::codecvt_base::result read_utf8(const void* /*facet*/, std::mbstate_t& /*state*/,
                                    const char* from, const char* from_end, const char*& from_next,
                                    wchar_t* to, const wchar_t* to_end, wchar_t*& to_next) {
  const int count = MultiByteToWideChar(CP_UTF8, 0, from, static_cast<int>(from_end - from), to,
                                        static_cast<int>(to_end - to));
  from_next = count == 0 ? from : from_end;
  to_next = to + count;
  return from_next == from_end ? std::codecvt_base::ok : std::codecvt_base::error;
}

}  // namespace gpusetup::platform
