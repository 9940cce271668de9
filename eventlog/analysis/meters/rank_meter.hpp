// The time of each of MPI's ranks from MPI_Init to MPI_Finalize, on the thread that called those.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

struct rank_figures {
  std::uint32_t rank = 0;
  std::uint32_t thread = 0;
  /// Outside MPI's calls, less what it waited for a CPU.
  std::uint64_t useful = 0;
  std::uint64_t in_mpi = 0;
  time_window active{0, 0};
};

struct job_figures {
  /// In the order of their numbers.
  std::vector<rank_figures> ranks;
  /// In calls that give no edge.
  std::uint64_t in_messages = 0;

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
    const std::optional<mpi_call> call = ended.of->why.mpi();
    const std::uint64_t length = ended.wait.to - ended.wait.from;
    if (!call) {
      // A rank that spins is most likely testing for a message.
      const bool spins = ended.of->why == spinning;
      if (rank_state* its = add(*ended.of, ended.wait, spins ? 0 : length);
          its != nullptr && spins) {
        its->figures.in_mpi += length;
        in_messages_ += length;
      }
      return;
    }
    const bool is_of_job = !starts_mpi(*call) && call != mpi_call::finalize;
    if (is_of_job && !ended.of->why.is_mpi_meeting()) in_messages_ += length;
    rank_state* its = is_of_job ? add(*ended.of, ended.wait, 0) : states_.find(ended.of->number);
    if (its == nullptr) return;
    if (is_of_job)
      its->figures.in_mpi += length;
    else if (starts_mpi(*call))
      *its = {.figures = {.rank = its->figures.rank}};
    else
      its->has_ended = true;
  }

  [[nodiscard]] job_figures finish() const {
    job_figures job{.ranks = {}, .in_messages = in_messages_};
    states_.for_each([&](const rank_state& each) {
      if (each.has_begun) job.ranks.push_back(each.figures);
    });
    std::ranges::sort(job.ranks, {}, &rank_figures::rank);
    return job;
  }

private:
  struct rank_state {
    rank_figures figures;
    bool has_begun = false;
    bool has_ended = false;
  };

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
  std::uint64_t in_messages_ = 0;
};

} // namespace tscope::eventlog
