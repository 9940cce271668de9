// The critical path by thread and by function.
//
// In a program of threads it is the way back from the end, through whoever ended each wait, and so
// takes the whole run. Where there are conjunctions, any engine could have done any part, and it is
// the span's chain of work.
#pragma once

#include "analysis/path/chains.hpp"
#include "timeline/graph/signals.hpp"
#include "timeline/graph/thread_table.hpp"

namespace tscope::eventlog {

struct thread_on_path {
  std::uint32_t thread = 0;
  /// With its waits that are on the path.
  std::uint64_t time = 0;
  std::uint64_t on_cpu = 0;
  std::uint64_t asleep = 0;
  samples_by_function samples{};
};

struct path_figures {
  bool has_waits = false;
  std::uint64_t length = 0;
  std::uint64_t on_cpu = 0;
  std::uint64_t runnable = 0;
  std::uint64_t outside = 0;
  /// All waits but those for a CPU.
  std::map<stop_reason, std::uint64_t> waits;
  /// The longest first.
  std::vector<thread_on_path> threads;
  /// Counting the log's samples from 0, if those were asked for.
  std::vector<std::uint32_t> samples;
  /// Of all threads, on the path or not.
  std::vector<std::uint64_t> work_by_thread;
};

class path_meter {
public:
  enum class mode : std::uint8_t { off, of_work, of_time };

  path_meter(mode chosen, time_window window) : mode_(chosen), window_(window) { chains_.add(); }

  void leave(trails& kept) { chains_.leave(kept); }

  void add_sample(const graph::context& doer, const std::string& function);
  void add_sample(const graph::context& doer, std::uint32_t number);

  [[nodiscard]] std::optional<path_figures> finish() const;

  void take(graph::node_added added);
  void take(graph::path_began began);
  void take(graph::path_ended ended);
  void take(const graph::edge& link);
  void take(const graph::strand& work);
  void take(const graph::folded_strand& work);
  void take(const graph::state_changed& changed);
  void take(const graph::wait_ended& ended);

  /// While it is off, a signal costs only this test.
  template <class Signal>
  [[gnu::always_inline]] void on(const Signal& signal)
    requires requires(path_meter& self) { self.take(signal); }
  {
    if (mode_ != mode::off) take(signal);
  }

private:
  /// Time that a node's chain lacks. It is charged as late as possible, since the edge of a join
  /// or a barrier comes only after the run that follows the wait.
  struct gap {
    charge to;
    std::uint64_t until = 0;
  };

  static constexpr std::uint32_t whole_run = 0;
  static std::uint32_t chain_of(graph::node number) { return number + 1; }

  void fill(graph::node head, charge to, std::uint64_t until);
  void settle(graph::node head);
  void add_run(const graph::context& doer, time_window ran, std::uint64_t work,
               std::uint64_t asleep);

  mode mode_;
  time_window window_;
  chains chains_;
  std::vector<gap> gaps_; ///< by node
  charge last_stop_;
  std::vector<std::uint64_t> work_by_thread_;
  std::map<std::string, std::uint32_t> functions_;
};

} // namespace tscope::eventlog
