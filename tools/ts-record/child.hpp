#pragma once

#include "ts-record/group_probe.hpp"
#include "ts-record/program.hpp"
#include "ts-record/recorder.hpp"

#include <csignal>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tscope::tools {

/// What the program is to inherit, though ts-record changes it for itself. Make it first of all.
class inherited_signals {
public:
  inherited_signals();
  void restore() const;

private:
  sigset_t mask_{};
  sigset_t ignored_{};
};

/// The traced program. It gets the signals that are sent to ts-record.
class child {
public:
  /// `arguments` end with a null pointer. It waits for `start`. With no program, there are only the
  /// signals.
  child(const program* found, char** arguments, const inherited_signals& signals);

  /// The program goes on, with that address of its recorder, which is told what we reap.
  void start(const std::string& address, const recorder& writer);

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Readable when `take_signals` has something to do.
  [[nodiscard]] int descriptor() const { return signals_; }
  /// False for a request to end that came while there was no program.
  bool take_signals();

  /// This signal is then not passed on. The other says whether it has come since it was last asked.
  void keep_signal(int number) { kept_signal_ = number; }
  bool take_kept_signal() { return std::exchange(has_had_kept_signal_, false); }

  [[nodiscard]] bool has_ended() const { return status_.has_value(); }
  /// "exit", or the name of the signal.
  [[nodiscard]] std::string ending() const;
  /// Ends this process as the program ended.
  [[noreturn]] void end_likewise() const;

private:
  void reap();

  group_probe group_probe_;
  pid_t pid_ = 0;
  int signals_ = -1;
  std::optional<int> status_;
  int start_line_ = -1;
  const recorder* writer_ = nullptr;
  bool is_stopped_ = false;
  int stop_request_ = 0;
  int kept_signal_ = 0;
  bool has_had_kept_signal_ = false;
};

} // namespace tscope::tools
