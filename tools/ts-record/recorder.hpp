// ts-record's side of recorder/request.hpp.
#pragma once

#include <cstdint>
#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tscope::tools {

/// What the recorder has said of a log that it has closed.
struct closed_log {
  bool is_whole = false;
  std::uint64_t duration_ns = 0;
  std::uint64_t threads = 0;
  std::uint64_t processes = 0;
  bool has_samples = false;
  /// The descendants that outlive the program, of which only the first few are named.
  std::uint64_t survivors = 0;
  std::vector<std::string> names_of_survivors;
};

/// It is our child, in a session of its own.
class recorder {
public:
  /// `settings` are variables that only it gets.
  recorder(std::vector<std::string> arguments,
           const std::vector<std::pair<std::string, std::string>>& settings);

  /// The value of `recorder_variable`. Nothing if it has failed, which it has said.
  [[nodiscard]] std::optional<std::string> await_address() const;

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Readable once `take_outcome` is due. Negative after that.
  [[nodiscard]] int descriptor() const { return line_; }
  void take_outcome();
  /// Nothing if it has died.
  [[nodiscard]] const std::optional<closed_log>& outcome() const { return outcome_; }

  void tell_of_reaping(pid_t process, const rusage& used) const;
  void tell_of_ending(const std::string& how) const;
  void send_signal(int number) const;

private:
  pid_t pid_ = 0;
  int line_ = -1;
  std::optional<closed_log> outcome_;
};

} // namespace tscope::tools
