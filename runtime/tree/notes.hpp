// What the processes of a tree tell its recorder, through memory that all of them map.
//
// A writer claims a free slot, fills it, and marks it ready with a release store. The recorder
// copies what is ready, and frees it with another. Nobody waits, so a writer that is killed costs
// only its slot.
#pragma once

#include "support/nanoseconds.hpp"
#include "tree/command_name.hpp"

#include <atomic>

#include <sys/resource.h>
#include <sys/types.h>

namespace tscope::tree {

/// "/proc/PID/fd/N NAME": ts-record's descriptor of the memory, and what that link must read.
inline constexpr const char* notes_variable = "TSCOPE_TREE";

/// Of a process and the descendants that it has waited for. Times are nanoseconds.
struct usage {
  std::uint64_t cpu = 0;
  std::uint64_t in_kernel = 0;
  std::uint64_t page_faults = 0;

  static usage of(const rusage& used) {
    const auto nanoseconds = [](timeval time) {
      return static_cast<std::uint64_t>(time.tv_sec * std::nano::den + time.tv_usec * 1000);
    };
    return {nanoseconds(used.ru_utime) + nanoseconds(used.ru_stime), nanoseconds(used.ru_stime),
            static_cast<std::uint64_t>(used.ru_minflt + used.ru_majflt)};
  }

  usage& operator+=(const usage& more) {
    cpu += more.cpu;
    in_kernel += more.in_kernel;
    page_faults += more.page_faults;
    return *this;
  }

  /// No figure goes below 0.
  [[nodiscard]] usage without(const usage& part) const {
    return {cpu - std::min(part.cpu, cpu), in_kernel - std::min(part.in_kernel, in_kernel),
            page_faults - std::min(part.page_faults, page_faults)};
  }
};

struct note {
  enum class kind : std::uint8_t {
    started, ///< after a fork or an exec
    waiting,
    waited,
    exiting, ///< also from a child of vfork, which takes itself for its parent
  };

  kind is = kind::started;
  pid_t process = 0;
  pid_t thread = 0;
  /// The parent of one that has started, or the child that a wait has reaped, if any.
  pid_t other = 0;
  /// The CPU time of one that has started, or all that the child has used.
  usage used{};
  /// Empty after a fork.
  command_text command{};
  std::uint64_t time = 0; ///< by CLOCK_MONOTONIC
};

/// It lives in fresh pages, whose zeros are its initial values.
class note_box {
public:
  /// Stamps it. The first free slot is taken, so that a process touches few pages.
  void post(note fresh) {
    fresh.time = system_nanoseconds();
    if (is_closed_.load(std::memory_order_relaxed)) return;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      state expected = state::free;
      if (states_[slot].load(std::memory_order_relaxed) != expected ||
          !states_[slot].compare_exchange_strong(expected, state::claimed,
                                                 std::memory_order_acquire))
        continue;
      notes_[slot] = fresh;
      states_[slot].store(state::ready, std::memory_order_release);
      return;
    }
    lost_.fetch_add(1, std::memory_order_relaxed);
  }

  /// For the recorder. The notes come in no order, and any process can have written anything.
  template <class Take> void drain(Take take) {
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (states_[slot].load(std::memory_order_acquire) != state::ready) continue;
      take(note(notes_[slot]));
      states_[slot].store(state::free, std::memory_order_release);
    }
  }

  void close() { is_closed_ = true; }
  [[nodiscard]] bool has_lost_any() const { return lost_ != 0; }

private:
  enum class state : std::uint8_t { free, claimed, ready };
  static constexpr std::size_t slots = 2048;

  std::atomic<bool> is_closed_;
  std::atomic<std::uint32_t> lost_;
  std::array<std::atomic<state>, slots> states_;
  std::array<note, slots> notes_;
};

/// The one that the variable names, or null. It keeps no descriptor.
note_box* map_note_box();

} // namespace tscope::tree
