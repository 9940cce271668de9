// Samples by time, thread and stack, from which the page makes the flame graph of any selection.
#pragma once

#include "analysis/profile/profile.hpp"
#include "viewer/examples.hpp"

namespace tscope::viewer {

class sample_tally {
public:
  /// In a tree an engine has many threads in turn, so their contexts are kept apart.
  struct detail {
    bool has_times;
    bool has_contexts;
  };

  explicit sample_tally(const eventlog::header& declared);
  sample_tally(const sample_tally&) = delete;
  sample_tally& operator=(const sample_tally&) = delete;

  /// As for a `profile_builder`: the first pass, its end, and the second pass.
  void preview(const eventlog::event& each) { builder_.preview(each); }
  void start(eventlog::time_window window, detail wanted);
  void add(const eventlog::event& each) {
    if (builder_.has_anything()) builder_.add(each);
  }

  [[nodiscard]] const eventlog::profile& all() const { return builder_.result(); }
  /// For each function and each call of the tree, the longest stretches in which every sample of an
  /// engine had it.
  examples_by_lead examples();
  /// Null if there are no samples.
  void write(eventlog::json_writer& json) const;

private:
  struct key {
    std::uint64_t time;
    std::uint16_t engine;
    std::uint32_t context;
    std::uint32_t node;

    auto operator<=>(const key&) const = default;
  };

  struct streaks {
    /// The nodes of the engine's last stack, outermost first, and since when it has had each.
    std::vector<std::pair<std::uint32_t, std::uint64_t>> open;
    std::uint64_t last_at = 0;
  };

  /// A sample that spun or contended.
  struct mark {
    std::uint64_t time;
    std::uint16_t engine;
    bool is_contended;
  };

  std::uint32_t node_for(const eventlog::sampled_state& state);
  void follow(std::uint16_t engine, std::uint64_t time, std::uint32_t node);
  void end_streaks(std::uint16_t engine, std::size_t kept);
  void note(const mark& one);
  [[nodiscard]] std::uint64_t interval() const { return all().total.time / all().total.samples; }
  void count(key sample);

  eventlog::profile_builder builder_{{.engines = {}, .contexts = {}, .split = {}}};
  /// Each node of the call tree as its caller and its function. The root, 0, is not among them.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> nodes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> node_numbers_;
  std::unordered_map<const eventlog::sampled_state*, std::uint32_t> node_of_state_;
  std::map<key, std::uint64_t> counts_;
  /// Times are rounded down to a multiple of it.
  std::uint64_t step_ = 1;
  std::vector<streaks> streaks_;
  /// By node and engine.
  std::map<std::pair<std::uint32_t, std::uint16_t>, worst_examples> by_call_;
  std::vector<mark> marks_;
  /// One of so many marks is kept.
  std::uint64_t marks_per_kept_ = 1;
  std::uint64_t marks_seen_ = 0;
};

} // namespace tscope::viewer
