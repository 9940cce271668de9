#include "command.hpp"

#include "escape.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <csignal>

namespace tscope::tools {
namespace {

std::string command_name;

} // namespace

void tell(std::string_view text) {
  (void)std::fputs(fmt::format("{}: {}\n", command_name, eventlog::printable(text)).c_str(),
                   stderr);
}

command::command(const std::string& name, const std::string& summary, const std::string& examples)
    : app_(std::make_unique<CLI::App>(summary, name)) {
  command_name = name;
  app_->set_version_flag("--version", name + " (tscope) " TSCOPE_VERSION);
  app_->footer("Examples:\n" + examples);
}

command::~command() = default;

void command::add_argument(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required()->type_name("");
}

int command::run(int argc, char** argv, const std::function<exit_status()>& work) {
  // A reader that has seen enough, as `head` has, is no failure.
  (void)std::signal(SIGPIPE, SIG_IGN);
  const auto refuse = [](const std::exception& error) {
    tell(fmt::format("{}; see {} --help", error.what(), command_name));
    return static_cast<int>(exit_status::usage);
  };
  try {
    app_->parse(argc, argv);
    return static_cast<int>(work());
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    return refuse(error);
  } catch (const usage_error& error) {
    return refuse(error);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return static_cast<int>(exit_status::fine);
    tell(error.what());
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return static_cast<int>(exit_status::failure);
}

} // namespace tscope::tools
