// A task's data, with a head of ours in front.
//
// libgomp copies the data with the program's copy function, or with memcpy if it has none, and may
// run a task at once on data that it has not copied. All that stays as it is. A task is never given
// a copy function that it did not have, since libgomp does not cancel such a task.
#pragma once

#include "adapters/gomp/calls.hpp"

#include <cstring>

namespace tscope::adapters::gomp {

/// GCC's flags for a task or taskloop.
namespace task_flag {
inline constexpr unsigned is_final = 1U << 1U;
inline constexpr unsigned has_dependences = 1U << 3U;
inline constexpr unsigned counts_up = 1U << 8U;
inline constexpr unsigned has_grain_size = 1U << 9U;
inline constexpr unsigned may_defer = 1U << 10U;
inline constexpr unsigned has_no_group = 1U << 11U;
inline constexpr unsigned has_reduction = 1U << 12U;
inline constexpr unsigned is_detached = 1U << 13U;
inline constexpr unsigned is_strict = 1U << 14U;
} // namespace task_flag

/// What the program gave libgomp.
struct task_arguments {
  outlined_function outlined;
  void* data;
  copy_function copy;
  long size;
  long alignment;
};

class data_head {
public:
  /// `record` is for the function that runs the task. `is_detached` says that libgomp will write an
  /// event in the first word.
  data_head(const task_arguments& given, void* record, bool is_detached)
      : outlined_(given.outlined), original_(given.data), copy_(given.copy), uncopied_(this),
        record_(record), offset_(static_cast<std::uint32_t>(offset_for(given))),
        is_detached_(is_detached) {
    if (given.copy == nullptr && given.size != 0)
      std::memcpy(own_data(), given.data, static_cast<std::size_t>(given.size));
  }

  /// The room in which to construct one.
  static std::size_t room_for(const task_arguments& given) {
    return static_cast<std::size_t>(offset_for(given) + (given.copy == nullptr ? given.size : 0));
  }

  /// What to give libgomp instead.
  task_arguments in_place_of(const task_arguments& given, outlined_function runner) {
    return {runner, this, given.copy != nullptr ? copy_with_head : nullptr, offset_ + given.size,
            std::max<long>(given.alignment, alignof(data_head))};
  }

  template <class Record> [[nodiscard]] Record& record() const {
    return *static_cast<Record*>(record_);
  }

  [[nodiscard]] outlined_function outlined() const { return outlined_; }

  /// The data as the program's function would have got it, but for `runtime_words`.
  void* data() { return this == uncopied_ ? original_ : own_data(); }

  void run() {
    if (is_detached_ && copy_ == nullptr) hand_on_event(data());
    run_outlined(outlined_, data());
  }

  /// libgomp takes these for the start of the program's data. It writes a detached task's event in
  /// the first, or a taskloop's bounds in the first two, and reads its reductions from the third.
  std::array<word, 3> runtime_words{};

private:
  static long offset_for(const task_arguments& given) {
    const long alignment = std::max<long>(given.alignment, 1);
    return (long{sizeof(data_head)} + alignment - 1) / alignment * alignment;
  }

  static void copy_with_head(void* to, void* from) {
    const data_head& source = *static_cast<data_head*>(from);
    if (source.is_detached_) source.hand_on_event(source.original_);
    const auto copy = [&] {
      source.copy_((new (to) data_head(source))->own_data(), source.original_);
    };
    if (team_member* self = team_member::of_this_thread())
      self->interrupt_wait(copy);
    else
      copy();
  }

  void hand_on_event(void* to) const {
    if (original_ != nullptr) std::memcpy(to, runtime_words.data(), sizeof(word));
  }

  void* own_data() { return reinterpret_cast<char*>(this) + offset_; }

  outlined_function outlined_;
  void* original_;
  copy_function copy_;
  const data_head* uncopied_;
  void* record_;
  std::uint32_t offset_;
  bool is_detached_;
};

/// Runs the body of a task, on whichever thread libgomp chose, and retires it.
template <class Body> [[gnu::always_inline]] inline void run_as_task(task& started, Body body) {
  team_member* self = team_member::of_this_thread();
  if (self == nullptr) {
    body();
    return;
  }
  task& interrupted = self->current();
  self->switch_to(&started);
  body();
  self->complete(started, &interrupted);
  started.retire();
}

} // namespace tscope::adapters::gomp
