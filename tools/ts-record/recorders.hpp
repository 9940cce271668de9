#pragma once

#include "ts-record/child.hpp"
#include "ts-record/recorded_log.hpp"

#include <optional>
#include <set>

namespace tscope::tools {

/// ts-record's side of supervisor.hpp.
class recorders {
public:
  recorders();

  [[nodiscard]] const std::string& socket_name() const { return name_; }

  /// Returns once the program has ended, and so has the recorder of every process that has. Those
  /// of descendants that live on are left to go on.
  std::vector<recorded_log> follow(child& program);

private:
  struct connection {
    int descriptor = -1;
    std::optional<std::size_t> log;
    bool has_been_answered = false;
  };

  void accept_new();
  /// False at its end.
  bool read_from(connection& peer);
  void end_connection(connection& peer);
  void ask_for_snapshots() const;
  void warn_once(const std::string& warning);
  void take_message(connection& peer, std::string_view message);
  void answer(pid_t process, const std::string& ending);
  [[nodiscard]] bool awaits_any() const;

  std::string name_;
  int listener_;
  std::vector<connection> connections_;
  std::vector<recorded_log> logs_;
  std::set<std::string, std::less<>> warnings_;
};

} // namespace tscope::tools
