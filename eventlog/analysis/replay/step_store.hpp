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
  [[gnu::always_inline]] std::uint32_t add(std::uint64_t activity_key, const amounts& takes,
                                           const step_links& after) {
    if (activity_key != last_key_) look_up(activity_key);
    ++seen_;
    if (!is_skipping() || last_->batch == none || is_large(takes)) return keep(takes, after);
    skip(takes);
    return none;
  }

  /// A step that ends after both. While it skips, that may be just the later of the two.
  std::uint32_t join(std::uint32_t one, std::uint32_t another) {
    const auto [earlier, later] = std::minmax(one, another);
    if (later == none || later == earlier) return earlier;
    if (is_skipping() && notes_[earlier].is_awaited) return later;
    return append({.after = {earlier, later}, .takes = {}}, none);
  }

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
    bool is_awaited = false;
  };

  [[nodiscard]] bool is_large(const amounts& takes) const {
    return takes.work >= large_work_ || takes.delay >= large_delay_;
  }
  void skip(const amounts& takes) {
    batch& like = batches_[last_->batch];
    like.skipped += takes;
    ++like.skipped_count;
  }
  void look_up(std::uint64_t key);
  std::uint32_t keep(const amounts& takes, step_links after);
  void open_window();
  void open_burst();
  std::uint32_t append(const step& fresh, std::uint32_t of_batch);

  step_graph* graph_;
  std::vector<step_note> notes_; ///< by step
  std::vector<batch> batches_;
  id_map<known_activity> activities_;
  std::uint64_t last_key_ = ~std::uint64_t{0};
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
