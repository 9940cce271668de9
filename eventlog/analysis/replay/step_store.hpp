// Keeps the graph within its budget, by thinning.
//
// The first steps are all kept. After that it keeps windows of consecutive steps, and skips a
// stretch between them that grows with the log. What is skipped goes to the last kept steps of the
// same activity. So each activity has all its work, and a window shows the shape of the stretch
// that follows it. A large step, or the first of an activity, is kept wherever it comes.
#pragma once

#include "analysis/replay/step_graph.hpp"

namespace tscope::eventlog::replay {

class step_store {
public:
  /// The graph must outlive it.
  step_store(step_graph& graph, std::uint64_t elapsed, unsigned engines);

  /// The new step, or `none` if it is skipped.
  [[gnu::always_inline]] std::uint32_t add(const activity& doing, const amounts& takes,
                                           const step_links& after) {
    if (last_ == nullptr || doing != last_activity_ || is_last_nameless_)
      look_up(doing, is_large(takes));
    ++seen_;
    if (!is_skipping() || last_->batch == none || is_large(takes)) return keep(takes, after);
    skip(takes);
    return none;
  }

  /// A step that ends after both. While it skips, that may be just the later of the two.
  std::uint32_t join(std::uint32_t one, std::uint32_t another) {
    const auto [earlier, later] = std::minmax(one, another);
    if (later == none || later == earlier) return earlier;
    if (is_skipping() && notes_[earlier].awaited_by != 0) return later;
    return append({.after = {earlier, later}, .takes = {}}, none);
  }

  /// For a thread's last step, and those before it for which nothing else waits.
  void mark_killed(std::uint32_t last);

  [[nodiscard]] bool is_skipping() const { return left_to_keep_ == 0 && seen_ < next_window_at_; }

  /// Shares out what was skipped. `span` is the run's, which the graph then has too if it can.
  void finish(std::uint64_t span);

private:
  struct known_activity {
    std::uint32_t index = none;
    std::uint32_t batch = none;
  };

  /// The steps of one activity in one window.
  struct batch {
    std::uint32_t window = 0;
    double kept_count = 0;
    double skipped_count = 0;
    amounts kept{};
    amounts skipped{};
  };

  struct step_note {
    std::uint32_t batch = none;
    std::uint32_t awaited_by = 0;
  };

  [[nodiscard]] bool is_large(const amounts& takes) const {
    return takes.work >= large_work_ || takes.delay >= large_delay_;
  }
  void skip(const amounts& takes) {
    batch& like = batches_[last_->batch];
    like.skipped += takes;
    ++like.skipped_count;
  }
  void look_up(const activity& doing, bool is_large);
  std::uint32_t keep(const amounts& takes, step_links after);
  void open_window();
  void open_burst();
  std::uint32_t append(const step& fresh, std::uint32_t of_batch);

  step_graph* graph_;
  std::vector<step_note> notes_; ///< by step
  std::vector<batch> batches_;
  id_map<known_activity> activities_;
  activity last_activity_;
  bool is_last_nameless_ = false;
  std::uint32_t highest_thread_ = 0;
  known_activity* last_ = nullptr;

  /// These two become infinite once too many have been that large.
  double large_work_;
  double large_delay_;
  std::uint32_t window_size_;
  std::uint32_t window_ = 0;
  std::uint32_t left_to_keep_ = 0;
  std::uint32_t bursts_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t next_window_at_ = 0;
};

} // namespace tscope::eventlog::replay
