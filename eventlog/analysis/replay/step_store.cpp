#include "analysis/replay/step_store.hpp"

#include <cmath>
#include <limits>

namespace tscope::eventlog::replay {
namespace {

constexpr std::size_t kept_whole = 24'000;
constexpr std::uint32_t least_window = 256;
constexpr std::uint32_t most_window = 2048;
/// For each step of a window, the log may grow by one part in this many before the next window. So
/// each doubling of the log adds 5,700 steps.
constexpr std::uint64_t seen_per_window_step = 8192;
constexpr std::uint32_t burst_size = 16;
constexpr std::uint32_t most_bursts = 2048;
/// And this many more for each thread. Beyond that, only large steps keep their names.
constexpr std::size_t most_activities = 30'000;
constexpr std::size_t activities_of_a_thread = 2;
constexpr double never = std::numeric_limits<double>::infinity();

} // namespace

step_store::step_store(step_graph& graph, std::uint64_t elapsed, unsigned engines)
    : graph_(&graph), large_work_(ratio(elapsed, 512)), large_delay_(ratio(elapsed, 64)),
      window_size_(std::clamp(8 * engines, least_window, most_window)) {}

void step_store::look_up(const activity& doing, bool is_large) {
  last_activity_ = doing;
  last_ = activities_.find(doing.hash());
  is_last_nameless_ = false;
  if (last_ != nullptr) return;
  highest_thread_ = std::max(doing.thread, highest_thread_);
  is_last_nameless_ =
      !is_large && activities_.size() >= most_activities + activities_of_a_thread * highest_thread_;
  const activity named =
      is_last_nameless_ ? activity{.is_task = doing.is_task, .has_delay = doing.has_delay} : doing;
  last_ = activities_.insert(named.hash()).first;
  if (last_->index != none) return;
  last_->index = static_cast<std::uint32_t>(graph_->activities.size());
  graph_->activities.push_back(named);
}

void step_store::open_window() {
  ++window_;
  left_to_keep_ = window_size_;
  const bool is_whole = graph_->steps.size() < kept_whole;
  next_window_at_ = seen_ + (is_whole ? 0 : seen_ * window_size_ / seen_per_window_step);
}

/// What follows a step that is out of the ordinary may be so too.
void step_store::open_burst() {
  left_to_keep_ = bursts_ < most_bursts ? burst_size : 1;
  ++bursts_;
  if (bursts_ == most_bursts / 2) large_delay_ = never;
  if (bursts_ == 16 * most_bursts) large_work_ = never;
}

std::uint32_t step_store::keep(const amounts& takes, step_links after) {
  if (left_to_keep_ == 0) is_skipping() ? open_burst() : open_window();
  --left_to_keep_;
  const step fresh{after, last_->index, takes};
  if (is_large(takes)) return append(fresh, none);
  if (last_->batch == none || batches_[last_->batch].window != window_) {
    last_->batch = static_cast<std::uint32_t>(batches_.size());
    batches_.push_back({.window = window_});
  }
  batch& like = batches_[last_->batch];
  like.kept += takes;
  ++like.kept_count;
  return append(fresh, last_->batch);
}

std::uint32_t step_store::append(const step& fresh, std::uint32_t of_batch) {
  for (const std::uint32_t earlier : {fresh.after.own, fresh.after.other})
    if (earlier != none) ++notes_[earlier].awaited_by;
  graph_->steps.push_back(fresh);
  notes_.push_back({of_batch});
  return static_cast<std::uint32_t>(notes_.size() - 1);
}

void step_store::mark_killed(std::uint32_t last) {
  for (std::uint32_t at = last; at != none && notes_[at].awaited_by == (at == last ? 0U : 1U);
       at = graph_->steps[at].after.own)
    graph_->steps[at].is_killed = true;
}

/// What a thread skipped came in a row. Tasks may have been in a row or side by side, so they get
/// the share of it that gives the graph the run's span.
void step_store::finish(std::uint64_t span) {
  std::vector<step>& steps = graph_->steps;
  std::vector<double> open_span(steps.size());
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (notes_[index].batch == none || batches_[notes_[index].batch].skipped_count == 0) continue;
    graph_->is_thinned = true;
    const batch& like = batches_[notes_[index].batch];
    step& each = steps[index];
    const auto share = [&](double amounts::* part) {
      return like.skipped.*part *
             (like.kept.*part != 0 ? each.takes.*part / like.kept.*part : 1 / like.kept_count);
    };
    amounts more{share(&amounts::work), share(&amounts::span), share(&amounts::delay),
                 share(&amounts::held)};
    if (graph_->activities[each.activity].is_task) open_span[index] = std::exchange(more.span, 0);
    each.takes += more;
    each.repeats = static_cast<float>(1 + like.skipped_count / like.kept_count);
  }
  if (!graph_->is_thinned) return;

  constexpr int halvings = 16;
  double in_a_row = 0;
  for (int halving = 1; halving <= halvings; ++halving) {
    const double tried = in_a_row + std::ldexp(1, -halving);
    const double length = longest_path(steps, [&](std::size_t index) {
      return steps[index].takes.span + tried * open_span[index];
    });
    if (length <= static_cast<double>(span)) in_a_row = tried;
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (open_span[index] == 0) continue;
    step& each = steps[index];
    each.takes.span += in_a_row * open_span[index];
    each.repeats = 1 + static_cast<float>(in_a_row) * (each.repeats - 1);
  }
}

} // namespace tscope::eventlog::replay
