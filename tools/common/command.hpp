// What every ts-* command has in common: options, messages and exit statuses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App; // NOLINT(readability-identifier-naming)
}

namespace tscope::tools {

enum class exit_status : std::uint8_t {
  fine = 0,
  failure = 1,
  usage = 2,
  damaged_log = 3,
  failed_check = 4
};

/// The command line asks for something impossible.
class usage_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Prints "<command>: <text>" as one line on standard error.
void tell(std::string_view text);
/// In words of our own, where those of the standard library would mean nothing to a user.
void tell(const std::exception& error);

/// Rewrites the last line of the terminal, until the next message or the end. Empty text clears it.
void show_progress(std::string_view text);

/// Keeps CLI11, which is slow to compile, in one file.
class command {
public:
  command(const std::string& name, const std::string& summary, std::vector<std::string> examples);
  ~command();

  /// Required, by position or by name.
  void add_argument(const std::string& name, std::string& value, const std::string& help);
  void add_arguments(const std::string& name, std::vector<std::string>& values,
                     const std::string& help);
  void add_optional_argument(const std::string& name, std::string& value, const std::string& help);

  /// `take` may throw std::invalid_argument. It is called for each time that the option is given.
  void add_option(const std::string& name, const std::string& value_name, const std::string& help,
                  const std::function<void(const std::string&)>& take);
  void add_flag(const std::string& name, bool& is_given, const std::string& help);

  /// Of the first word that is no option, or follows "--". What comes after it is that program's
  /// own, and no parser of ours may touch it.
  [[nodiscard]] int index_of_program(int argc, char** argv) const;

  /// Parses the command line and calls `work`. An exception becomes a message and a status.
  int run(int argc, char** argv, const std::function<exit_status()>& work);

private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> examples_;
};

} // namespace tscope::tools
