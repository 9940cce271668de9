// The time of each of MPI's ranks from MPI's start to its end, on the thread that started it.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

struct rank_figures {
  std::uint32_t rank = 0;
  std::uint32_t thread = 0;
  /// Outside MPI's calls, less what it waited for a CPU.
  std::uint64_t useful = 0;
  std::uint64_t in_mpi = 0;
  /// Of that: until another rank had sent or received, then until the message had come, and in
  /// files. The log does not explain the rest.
  std::uint64_t for_others = 0;
  std::uint64_t in_transfer = 0;
  std::uint64_t in_files = 0;
  time_window active{0, 0};
};

struct job_figures {
  /// In the order of their numbers.
  std::vector<rank_figures> ranks;
  /// In calls that give no edge.
  std::uint64_t unmatched = 0;

  // The rest need a rank.

  [[nodiscard]] const rank_figures& slowest() const {
    return *std::ranges::max_element(ranks, {}, &rank_figures::useful);
  }
  [[nodiscard]] double mean_useful() const {
    double sum = 0;
    for (const rank_figures& each : ranks) sum += static_cast<double>(each.useful);
    return ratio(sum, ranks.size());
  }
  [[nodiscard]] std::uint64_t elapsed() const {
    std::uint64_t longest = 0;
    for (const rank_figures& each : ranks)
      longest = std::max(each.active.to - each.active.from, longest);
    return longest;
  }
  [[nodiscard]] double load_balance() const { return ratio(mean_useful(), slowest().useful); }
  [[nodiscard]] double communication_efficiency() const {
    return std::min(ratio(slowest().useful, elapsed()), 1.0);
  }
  /// The slowest rank's time in neither.
  [[nodiscard]] std::uint64_t waiting_for_cpu() const {
    const rank_figures& its = slowest();
    const std::uint64_t whole = its.active.to - its.active.from;
    return whole - std::min(its.useful + its.in_mpi, whole);
  }
};

class rank_meter {
public:
  /// By their contexts.
  explicit rank_meter(const std::map<std::uint32_t, std::uint32_t>& ranks) {
    for (const auto& [context, rank] : ranks) states_.insert(context).first->figures.rank = rank;
  }

  void on(const graph::strand& work) { add(*work.of, {work.from, work.to}, work.cpu_time); }

  /// The sums do not say what the folded waits were for, and a rank's are mostly MPI's.
  void on(const graph::waits_folded& waits) {
    if (rank_state* its = add(*waits.of, waits.during, 0))
      its->figures.in_mpi += waits.during.to - waits.during.from;
  }

  void on(const graph::wait_ended& ended) {
    rank_state* const its = states_.size() != 0 ? states_.find(ended.of->number) : nullptr;
    if (its == nullptr) [[likely]]
      return;
    const stop_reason why = ended.of->why;
    const std::optional<mpi_call> call = why.mpi();
    // A rank that spins is most likely testing for a message.
    const bool is_in_mpi = call || why == spinning;
    if (call && starts_mpi(*call)) {
      // Sessions may come and go.
      if (its->starts++ == 0 && !std::exchange(its->has_ended, false))
        *its = {.figures = {.rank = its->figures.rank}, .starts = 1};
    } else if (call && ends_mpi(*call)) {
      its->starts -= std::min(its->starts, 1U);
      its->has_ended = its->starts == 0;
    } else if (add(*ended.of, ended.wait, is_in_mpi ? 0 : ended.wait.to - ended.wait.from) !=
                   nullptr &&
               is_in_mpi) {
      add_call(its->figures, ended, call && is_of_file(*call));
    }
  }

  [[nodiscard]] job_figures finish() const {
    job_figures job;
    states_.for_each([&](const rank_state& each) {
      if (!each.has_begun) return;
      const rank_figures& its = job.ranks.emplace_back(each.figures);
      job.unmatched += its.in_mpi - its.for_others - its.in_transfer - its.in_files;
    });
    std::ranges::sort(job.ranks, {}, &rank_figures::rank);
    return job;
  }

private:
  struct rank_state {
    rank_figures figures;
    unsigned starts = 0;
    bool has_begun = false;
    bool has_ended = false;
  };

  static void add_call(rank_figures& figures, const graph::wait_ended& ended, bool is_of_file) {
    const std::uint64_t length = ended.wait.to - ended.wait.from;
    const std::uint64_t late = ended.has_messages ? length - ended.after_cause() : 0;
    figures.in_mpi += length;
    figures.for_others += late;
    if (is_of_file)
      figures.in_files += length - late;
    else if (ended.has_messages)
      figures.in_transfer += length - late;
  }

  /// Null unless the context is a rank's, and has yet to finalize.
  [[gnu::always_inline]] rank_state* add(const graph::context& self, time_window during,
                                         std::uint64_t useful) {
    rank_state* its = states_.size() != 0 ? states_.find(self.number) : nullptr;
    if (its == nullptr || its->has_ended) [[likely]]
      return nullptr;
    rank_figures& figures = its->figures;
    if (!std::exchange(its->has_begun, true)) figures.active.from = during.from;
    figures.active.to = std::max(during.to, figures.active.from);
    figures.thread = self.thread;
    figures.useful += useful;
    return its;
  }

  id_map<rank_state> states_;
};

} // namespace tscope::eventlog
