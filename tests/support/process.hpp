// Running programs, each in a scratch folder and with none of the caller's TSCOPE_* variables.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace tscope::testing {

using strings = std::vector<std::string>;

/// A path in the build tree, or in the source tree.
std::string built(const std::string& relative);
std::string source(const std::string& relative);

/// A program of the build tree, for a script. TEST_LAUNCHER may name an emulator to start those
/// with.
std::string launched(const std::string& relative);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);
strings lines_of(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool is_on_path(const std::string& program);
/// To an ordinary user. If not, programs run with TSCOPE_SWITCHES=off, which spares them a warning.
bool allows_switch_records();

/// Polls. It throws after so long that no load explains it.
void wait_until(const std::string& what, const std::function<bool()>& is_so);

struct outcome {
  int status = -1; ///< -1 if a signal ended it
  int signal = 0;
  std::string out;
  std::string err;
  double seconds = 0;
  long peak_kib = 0;
};

/// A folder that goes when this does.
class scratch {
public:
  scratch();
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Its eventlogs, sorted.
  [[nodiscard]] strings logs() const;

  /// `variables` are NAME=value.
  outcome run(const strings& command, const strings& variables = {}) const;
  /// It ends at the first command that fails.
  outcome shell(const std::string& script, const strings& variables = {}) const;

private:
  std::filesystem::path path_;
};

class child {
public:
  child(const scratch& folder, const strings& command, const strings& variables = {});
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void send(int signal) const;

  /// Throws if the text never comes.
  void await_output(std::string_view text) const;

  /// Throws if the program hangs.
  outcome wait(std::chrono::seconds limit = std::chrono::minutes(10));

private:
  pid_t pid_ = 0;
  int out_;
  int err_;
  std::chrono::steady_clock::time_point start_;
};

} // namespace tscope::testing
