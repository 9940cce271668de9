#pragma once

#include "tree/notes.hpp"
#include "ts-record/group_probe.hpp"
#include "ts-record/program.hpp"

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

/// What a program that is recorded with its descendants starts with.
struct tree_setting {
  /// Its variables. Those of the recorder would make a program that links tscope record for us.
  std::vector<std::string> environment;
  /// For what we reap. It may be null.
  tree::note_box* notes = nullptr;
};

/// The traced program. It gets the signals that are sent to ts-record.
class child {
public:
  /// `arguments` end with a null pointer. `supervisor` is the name of the socket.
  child(const program& found, char** arguments, const inherited_signals& signals,
        const std::string& supervisor, std::optional<tree_setting> tree = std::nullopt);

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Readable when `take_signals` has something to do.
  [[nodiscard]] int descriptor() const { return signals_; }
  /// False for a request to end that came after the program had.
  bool take_signals();

  /// This signal is then not passed on. The other says whether it has come since it was last asked.
  void keep_signal(int number) { kept_signal_ = number; }
  bool take_kept_signal() { return std::exchange(has_had_kept_signal_, false); }

  [[nodiscard]] bool has_ended() const { return status_.has_value(); }
  /// "exit", or the name of the signal.
  [[nodiscard]] std::string ending() const;
  /// The CPU time of the children that it has waited for, and the same with its own.
  [[nodiscard]] std::uint64_t children_cpu() const { return children_cpu_; }
  [[nodiscard]] std::uint64_t total_cpu() const { return total_cpu_; }

  /// Ends this process as the program ended.
  [[noreturn]] void end_likewise() const;

private:
  void reap();

  group_probe group_probe_;
  pid_t pid_ = 0;
  int signals_ = -1;
  std::optional<int> status_;
  tree::note_box* notes_;
  std::uint64_t children_cpu_ = 0;
  std::uint64_t total_cpu_ = 0;
  bool is_stopped_ = false;
  int stop_request_ = 0;
  int kept_signal_ = 0;
  bool has_had_kept_signal_ = false;
};

} // namespace tscope::tools
