// The critical path. Each node carries the longest chain that leads to it: a fork copies that, and
// a join takes the longer.
//
// Weighed by work, the path is the span, for which any engine could have done any part. Weighed by
// time, it is the way back from the end through whoever ended each wait, and takes the whole run.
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
  /// Other than for a CPU or the outside world.
  std::map<stop_reason, std::uint64_t> waits;
  std::map<stop_reason, std::uint64_t> waits_outside;
  /// The longest first.
  std::vector<thread_on_path> threads;
  /// Counting the log's samples from 0, if those were asked for.
  std::vector<std::uint32_t> samples;
  /// Of all threads, on the path or not.
  std::vector<std::uint64_t> work_by_thread;
};

enum class path_weight : std::uint8_t { work, time };

template <path_weight By> class path_meter {
  static constexpr bool has_waits = By == path_weight::time;

public:
  explicit path_meter(time_window window = {}) : window_(window) { chains_.add(); }

  void leave(trails& kept) { chains_.leave(kept); }

  void on(graph::node_added /*added*/) {
    chains_.add();
    if constexpr (has_waits) uncharged_.emplace_back();
  }

  void on(graph::path_began began) {
    chains_.clear(chain_of(began.at));
    if constexpr (has_waits) uncharged_[began.at] = {unknown_wait(thread_table::nobody)};
  }

  void on(graph::path_ended ended) {
    if constexpr (has_waits) settle(ended.at);
    chains_.join(chain_of(ended.at), whole_run);
  }

  [[gnu::always_inline]] void on(const graph::strand& work) {
    const graph::context& doer = *work.of;
    if (doer.state != context_state::running) [[unlikely]]
      return;
    count_work(doer, {work.from, work.to}, work.cpu_time);
    if constexpr (has_waits) {
      add_time_of(doer, {work.from, work.to}, {{doer.thread, path_part::work}, work.cpu_time});
      if (work.cpu_time > threshold::longer_than_a_hook) settle(doer.head);
    } else {
      chains_.extend(chain_of(doer.head), {work_of(doer, *work.place, work.scope), work.span});
    }
  }

  [[gnu::always_inline]] void on(const graph::edge& link) {
    if constexpr (has_waits) settle(link.from);
    if (link.is_first) {
      chains_.copy(chain_of(link.from), chain_of(link.to));
      if constexpr (has_waits) uncharged_[link.to] = {{thread_table::nobody, path_part::runnable}};
      return;
    }
    if (!has_waits && link.kind == graph::edge_kind::hand_over) return;
    const std::uint64_t delay = chains_.join(chain_of(link.from), chain_of(link.to));
    if constexpr (has_waits) {
      if (path_key& to = uncharged_[link.to].to; delay != 0)
        to = {to.thread(), path_part::runnable};
    } else if (link.blame != nullptr) {
      chains_.note(chain_of(link.to),
                   {{thread_table::nobody, path_part::handed_on, link.blame->index}, delay});
    }
  }

  void on(const graph::waits_folded& waits)
    requires has_waits
  {
    add_time_of(*waits.of, waits.during, {unknown_wait(waits.of->thread), time_window::no_end});
  }

  void on(const graph::spun& spin)
    requires has_waits;

  void on(const graph::folded_branch& branch)
    requires(!has_waits)
  {
    chains_.extend(
        chain_of(branch.at),
        {{thread_table::nobody, path_part::work, branch.place->index << 16U}, branch.length});
  }

  void on(const graph::conjunction_closed& ended)
    requires(!has_waits)
  {
    if (!ended.closed->is_outermost) return;
    ended.closed->place->figures.conjunctions.span +=
        chains_.length(chain_of(ended.last)) - chains_.length(chain_of(ended.closed->fork));
  }

  void on(const graph::state_changed& changed)
    requires has_waits;
  void on(const graph::wait_ended& ended)
    requires has_waits;

  void add_sample(const graph::context& doer, const std::string& function);
  void add_sample(const graph::context& doer, std::uint32_t number);

  /// Weighed by work, it also gives each site its part.
  [[nodiscard]] path_figures finish(std::deque<site>& sites) const;

  /// For the trails.
  static constexpr std::uint32_t whole_run = 0;

private:
  /// Time that a node's chain lacks. It is charged as late as possible, since the edge of a join
  /// or a barrier comes only after the run that follows the wait.
  struct uncharged {
    path_key to;
    std::uint64_t until = 0;
  };

  static std::uint32_t chain_of(graph::node number) { return number + 1; }

  static path_key work_of(const graph::context& doer, const site& place, const site* scope) {
    static_assert(site_table::most_sites < 1U << 16U);
    return {doer.thread, path_part::work,
            place.index << 16U | (scope != nullptr ? scope->index : 0)};
  }

  static path_key unknown_wait(std::uint32_t thread);

  [[gnu::always_inline]] void count_work(const graph::context& doer, time_window ran,
                                         std::uint64_t work) {
    if (doer.thread >= work_by_thread_.size()) [[unlikely]]
      work_by_thread_.resize(doer.thread + 1);
    work_by_thread_[doer.thread] += work;
    chains_.note_run(chain_of(doer.head), doer.engine, ran);
  }

  void fill(graph::node head, path_key to, std::uint64_t until);
  void settle(graph::node head);
  /// What is beyond `most` was a wait for a CPU.
  void add_time_of(const graph::context& doer, time_window during, charged_time most);

  time_window window_;
  chains chains_;
  std::vector<uncharged> uncharged_; ///< by node
  path_key last_stop_{thread_table::nobody, path_part::runnable};
  std::vector<std::uint64_t> work_by_thread_;
  std::map<std::string, std::uint32_t> functions_;
};

} // namespace tscope::eventlog
