#include <filesystem>
#include <map>

#include "base/files.h"
#include "claims/change.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "inspect/inspect.h"
#include "pin/draft.h"

namespace gpusetup {
namespace {

Reply dispatch(const Strings& arguments, Options& options) {
  if (!arguments.empty() && arguments.front() == complete_command) {
    return {.text = complete({arguments.begin() + 1, arguments.end()})};
  }
  if (auto help = parse_options(arguments, options)) {
    options.json = false;
    return {.text = std::move(*help)};
  }
  static const std::map<std::string, Reply (*)(Context&)> handlers = {
      {"apply", commands::apply},
      {"plan", commands::apply},
      {"verify", commands::verify},
      {"doctor", commands::doctor},
      {"check", commands::check},
      {"versions", commands::versions},
      {"init", commands::init},
      {"lock", commands::lock},
      {"bundle", commands::bundle},
      {"report", commands::report},
      {"run", commands::run},
      {"env", commands::env},
      {"list", commands::list},
      {"probe", commands::probe},
      {"activate", commands::activate},
      {"deactivate", commands::deactivate},
      {"rollback", commands::rollback},
      {"remove", commands::remove},
      {"gc", commands::gc},
      {"completions", commands::completions},
      {"schema", commands::schema},
      {"man", commands::man}};
  if (options.system) platform::share_new_files();
  Context context(options, platform::environment());
  return handlers.at(options.command)(context);
}

Reply reply_to(const Strings& arguments, Options& options) {
  try {
    return dispatch(arguments, options);
  } catch (const Conflict& conflict) {
    return {.fields = {{"nearest", or_null(conflict.nearest())}},
            .findings = conflict.findings(),
            .exit = conflict.exit()};
  } catch (const Failure& failure) {
    return {.findings = failure.findings(), .exit = failure.exit()};
  } catch (const std::filesystem::filesystem_error& error) {
    const bool denied = error.code() == std::errc::permission_denied;
    const Exit otherwise = options.command == "apply" ? Exit::install : Exit::unexpected;
    return {.findings = {{.code = "file-error",
                          .summary = "cannot use a file",
                          .cause = describe(error),
                          .remedy = remedy_for(error.code()) + ", then run the same command"}},
            .exit = denied ? Exit::privilege : otherwise};
  } catch (const std::exception& error) {
    return {.findings = {{.code = "unexpected",
                          .summary = "gpusetup met something that it did not expect",
                          .cause = error.what(),
                          .remedy = "please report this, with the command that you ran"}},
            .exit = Exit::unexpected};
  }
}

int run_program(const Strings& arguments) {
  platform::prepare_process();
  if (!arguments.empty() && arguments.front() == elevated_command) {
    return carry_out_as_elevated({arguments.begin() + 1, arguments.end()}) ? 0 : 1;
  }
  if (!arguments.empty() && arguments.front() == inspect_command) {
    const Inspection inspection = inspect({arguments.begin() + 1, arguments.end()});
    print({.text = inspection.detail + "\n"}, false);
    return inspection.passed ? 0 : 1;
  }

  Options options;
  const Reply reply = reply_to(arguments, options);
  print(reply, options.json);
  // Every other code of `run` is its command's.
  const bool run_failed = options.command == "run" && reply.exit != Exit::done;
  return static_cast<int>(run_failed ? Exit::run_failed : reply.exit);
}

}  // namespace
}  // namespace gpusetup

int main(int argc, char** argv) {
  try {
    return gpusetup::run_program(gpusetup::platform::arguments(argc, argv));
  } catch (...) {  // Not even the reply could be made.
    return static_cast<int>(gpusetup::Exit::unexpected);
  }
}
