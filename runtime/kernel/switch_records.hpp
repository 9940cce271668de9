// The kernel's record of each time that a process's threads get a CPU or leave one.
#pragma once

#include "support/cpu_mask.hpp"
#include "support/pages.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <vector>

#include <linux/perf_event.h>
#include <sys/syscall.h>

namespace tscope::kernel {

struct context_switch {
  enum class kind : std::uint8_t { in, preempted, blocked, ended };

  std::uint64_t time; ///< by CLOCK_MONOTONIC
  pid_t thread;
  kind is;
};

class switch_records {
public:
  switch_records() = default;
  switch_records(const switch_records&) = delete;
  switch_records& operator=(const switch_records&) = delete;
  ~switch_records() { close_all(); }

  /// For the process's first thread, and all that are created from now on. False with `errno` set.
  bool open(pid_t process) {
    process_ = process;
    // An inherited event needs a ring for each CPU, and the program may move to any.
    const auto cpus = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
    // A user may lock 516 KiB for each CPU, which all recorders share.
    const std::size_t size = std::max(
        std::bit_floor(std::clamp<std::size_t>((4U << 20U) / cpus, 32U << 10U, 256U << 10U)),
        page_size());
    for (std::size_t cpu = 0; cpu < cpus; ++cpu) {
      const bool is_open = open_ring(static_cast<int>(cpu), size);
      if (is_open || errno == ENODEV) continue;
      const int error = errno;
      close_all();
      errno = error;
      return false;
    }
    return is_open();
  }

  [[nodiscard]] bool is_open() const { return !rings_.empty(); }
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

  /// Each is readable once its ring is half full.
  [[nodiscard]] std::vector<int> descriptors() const {
    std::vector<int> all;
    all.reserve(rings_.size());
    for (const ring& each : rings_) all.push_back(each.descriptor);
    return all;
  }

  /// Appends what is new, in order for each CPU.
  void drain(std::vector<context_switch>& into) {
    for (const ring& each : rings_) {
      const auto head = std::atomic_ref(each.control->data_head).load(std::memory_order_acquire);
      for (auto at = each.control->data_tail; at < head;) {
        const auto header = each.read<perf_event_header>(at);
        take(each, header, at, into);
        at += std::max<std::size_t>(header.size, sizeof header);
      }
      std::atomic_ref(each.control->data_tail).store(head, std::memory_order_release);
    }
  }

private:
  struct ring {
    int descriptor;
    perf_event_mmap_page* control;
    std::size_t size;

    /// A word never wraps round the end.
    template <class Word> [[nodiscard]] Word read(std::uint64_t at) const {
      Word word{};
      std::memcpy(&word, reinterpret_cast<char*>(control) + control->data_offset + at % size,
                  sizeof word);
      return word;
    }
  };

  bool open_ring(int cpu, std::size_t size) {
    perf_event_attr wanted{};
    wanted.size = sizeof wanted;
    wanted.type = PERF_TYPE_SOFTWARE;
    wanted.config = PERF_COUNT_SW_DUMMY;
    wanted.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    wanted.context_switch = wanted.task = wanted.sample_id_all = 1;
    wanted.inherit = wanted.inherit_thread = 1;
    wanted.exclude_kernel = wanted.exclude_hv = 1;
    wanted.use_clockid = 1;
    wanted.clockid = CLOCK_MONOTONIC;
    const auto open_event = [&] {
      return static_cast<int>(
          syscall(SYS_perf_event_open, &wanted, process_, cpu, -1, PERF_FLAG_FD_CLOEXEC));
    };
    int descriptor = open_event();
    if (descriptor < 0 && errno == EINVAL) {
      // Before Linux 5.13, child processes inherit it too.
      wanted.inherit_thread = 0;
      descriptor = open_event();
    }
    if (descriptor < 0) return false;
    void* pages =
        mmap(nullptr, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (pages == MAP_FAILED) {
      ::close(descriptor);
      errno = ENOMEM;
      return false;
    }
    rings_.push_back({descriptor, static_cast<perf_event_mmap_page*>(pages), size});
    return true;
  }

  void take(const ring& source, const perf_event_header& header, std::uint64_t at,
            std::vector<context_switch>& into) {
    using enum context_switch::kind;
    if (header.type == PERF_RECORD_LOST) lost_ += source.read<std::uint64_t>(at + 16);
    // Every record ends with the process, the thread and the time.
    const std::uint64_t end = at + header.size;
    if ((header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_EXIT) ||
        source.read<pid_t>(end - 16) != process_)
      return;
    context_switch::kind is = header.type == PERF_RECORD_EXIT ? ended : in;
    if (is == in && (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0)
      is = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? preempted : blocked;
    into.push_back({source.read<std::uint64_t>(end - 8), source.read<pid_t>(end - 12), is});
  }

  void close_all() {
    for (const ring& each : rings_) {
      munmap(each.control, page_size() + each.size);
      ::close(each.descriptor);
    }
    rings_.clear();
  }

  pid_t process_ = 0;
  std::vector<ring> rings_;
  std::uint64_t lost_ = 0;
};

} // namespace tscope::kernel
