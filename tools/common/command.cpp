#include "common/command.hpp"

#include "reader/byte_source.hpp"
#include "text/escape.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>

namespace tscope::tools {
namespace {

std::string command_name;
std::atomic<bool> has_progress_line = false;

} // namespace

void show_progress(std::string_view text) {
  if (!has_progress_line && text.empty()) return;
  has_progress_line = !text.empty();
  (void)std::fputs(("\r\033[K" + eventlog::printable(text)).c_str(), stderr);
}

void tell(std::string_view text) {
  show_progress("");
  (void)std::fputs(fmt::format("{}: {}\n", command_name, eventlog::printable(text)).c_str(),
                   stderr);
}

void tell(const std::exception& error) {
  if (const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    const std::string path = of_file->path1();
    tell(fmt::format("{}: {}", path.empty() ? "a path" : path, of_file->code().message()));
  } else {
    tell(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
  }
}

command::command(const std::string& name, const std::string& summary,
                 std::vector<std::string> examples)
    : app_(std::make_unique<CLI::App>(summary, name)), examples_(std::move(examples)) {
  command_name = name;
  app_->set_version_flag("--version", name + " (tscope) " TSCOPE_VERSION);
}

command::~command() {
  show_progress("");
}

void command::add_argument(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required()->type_name(name.starts_with('-') ? "OUT" : "");
}

void command::add_arguments(const std::string& name, std::vector<std::string>& values,
                            const std::string& help) {
  app_->add_option(name, values, help)->required()->type_name("");
}

void command::add_optional_argument(const std::string& name, std::string& value,
                                    const std::string& help) {
  app_->add_option(name, value, help)->type_name("");
}

void command::add_option(const std::string& name, const std::string& value_name,
                         const std::string& help,
                         const std::function<void(const std::string&)>& take) {
  const auto take_each = [=](const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      try {
        take(value);
      } catch (const std::invalid_argument& error) {
        throw usage_error(
            fmt::format("{} {}: {}", name.substr(name.find("--")), value, error.what()));
      }
    }
  };
  app_->add_option_function<std::vector<std::string>>(name, take_each, help)
      ->type_name(value_name)
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

void command::add_flag(const std::string& name, bool& is_given, const std::string& help) {
  app_->add_flag(name, is_given, help)->disable_flag_override();
}

int command::index_of_program(int argc, char** argv) const {
  for (int index = 1; index < argc; ++index) {
    const std::string word = argv[index];
    if (word == "--") return index + 1;
    if (!word.starts_with('-')) return index;
    if (const CLI::Option* known = app_->get_option_no_throw(word);
        known != nullptr && known->get_items_expected_min() != 0)
      ++index;
  }
  return argc;
}

int command::run(int argc, char** argv, const std::function<exit_status()>& work) {
  // A reader that has seen enough, as `head` has, is no failure.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  const auto refuse = [](const std::exception& error) {
    tell(fmt::format("{}; see {} --help", error.what(), command_name));
    return static_cast<int>(exit_status::usage);
  };
  try {
    app_->parse(argc, argv);
    return static_cast<int>(work());
  } catch (const CLI::CallForHelp&) {
    // Not as a footer, whose lines CLI11 would run together. help2man knows an example by its $.
    std::cout << app_->help() << "Examples:\n";
    for (const std::string& example : examples_) std::cout << "  $ " << example << '\n';
    return static_cast<int>(exit_status::fine);
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    return refuse(error);
  } catch (const usage_error& error) {
    return refuse(error);
  } catch (const eventlog::header_error& error) {
    tell(error.what());
    return static_cast<int>(exit_status::damaged_log);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return static_cast<int>(exit_status::fine);
    tell(error);
  } catch (const std::exception& error) {
    tell(error);
  }
  return static_cast<int>(exit_status::failure);
}

} // namespace tscope::tools
