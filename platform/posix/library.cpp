#include <dlfcn.h>

#include "platform.h"

namespace gpusetup::platform {

Library::Library(const std::string& name, Binding binding)
    : handle_(dlopen(name.c_str(), (binding == Binding::lazy ? RTLD_LAZY : RTLD_NOW) |
                                       (binding == Binding::global ? RTLD_GLOBAL : 0))) {
  if (handle_ == nullptr) problem_ = dlerror();
}

void* Library::symbol(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

}  // namespace gpusetup::platform
