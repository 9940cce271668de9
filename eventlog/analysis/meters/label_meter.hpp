// Where the kernel's accounts are missing, a runtime's threads are summed by their labels.
#pragma once

#include "analysis/meters/thread_names.hpp"
#include "analysis/meters/thread_sums.hpp"
#include "model/run_states.hpp"

namespace tscope::eventlog {

inline constexpr std::string_view no_label = "(no label)";
inline constexpr std::string_view label_for_sparks = "(for sparks)";

class label_meter {
public:
  explicit label_meter(bool is_wanted) : is_wanted_(is_wanted) {}

  [[gnu::always_inline]] void on(instant at, const context_changed& changed) {
    if (is_wanted_) [[unlikely]]
      count(at.time, changed);
  }

  void on(instant /*at*/, context_labelled labelled) {
    constexpr std::size_t longest_name = 64;
    if (thread_figures* thread = find(labelled.context))
      thread->name = labelled.label.substr(0, longest_name);
  }

  void on(instant /*at*/, context_marked_for_sparks marked) {
    thread_figures* thread = find(marked.context);
    if (thread != nullptr && thread->name.empty()) thread->name = label_for_sparks;
  }

  void on(instant /*at*/, context_appeared appeared) {
    if (is_wanted_) alive_[appeared.context->number] = {};
  }

  void forget_counts() { sums_ = {}; }

  /// After the model has finished. The busiest first.
  [[nodiscard]] std::vector<thread_figures> finish() const { return sums_.busiest_first(); }

private:
  thread_figures* find(std::uint32_t context) {
    const auto found = alive_.find(context);
    return found != alive_.end() ? &found->second : nullptr;
  }

  [[gnu::noinline]] void count(std::uint64_t now, const context_changed& changed) {
    thread_figures& thread = alive_[changed.context->number];
    const std::uint64_t time = now - changed.since;
    if (changed.from == context_state::running)
      thread.cpu += time;
    else
      (changed.from == context_state::blocked ? thread.blocked : thread.runnable) += time;
    if (changed.context->state != context_state::gone) return;
    add_to_group(thread);
    alive_.erase(changed.context->number);
  }

  /// Labels that differ only in their numbers are one group.
  void add_to_group(thread_figures& thread) {
    constexpr std::size_t most_groups = 10'000;
    if (thread.name.empty()) thread.name = no_label;
    if (sums_.size() >= most_groups && !sums_.has(pattern_of(thread.name)))
      thread.name = "(other labels)";
    thread.count = 1;
    sums_.add(pattern_of(thread.name), thread.name, thread);
  }

  bool is_wanted_;
  std::unordered_map<std::uint32_t, thread_figures> alive_;
  thread_sums sums_;
};

} // namespace tscope::eventlog
