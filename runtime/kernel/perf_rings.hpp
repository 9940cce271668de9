// A perf event that follows a process's threads, with a ring of records for each CPU.
#pragma once

#include "kernel/accounts.hpp"
#include "support/pages.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <span>
#include <vector>

#include <linux/perf_event.h>
#include <sys/ioctl.h>

namespace tscope::kernel {

template <class Word> Word word_in(std::span<const char> record, std::size_t at) {
  Word word{};
  if (at <= record.size() && sizeof word <= record.size() - at)
    std::memcpy(&word, &record[at], sizeof word);
  return word;
}

/// What ends every record but a sample, with `sample_id_all`, the thread and the time asked for.
struct record_ending {
  pid_t process;
  pid_t thread;
  std::uint64_t time;

  explicit record_ending(std::span<const char> record)
      : process(word_in<pid_t>(record, record.size() - 16)),
        thread(word_in<pid_t>(record, record.size() - 12)),
        time(word_in<std::uint64_t>(record, record.size() - 8)) {}
};

struct followed {
  std::vector<pid_t> processes;
  /// Whether the processes that they go on to start are followed too.
  bool has_descendants = false;
};

class perf_rings {
public:
  perf_rings() = default;
  perf_rings(const perf_rings&) = delete;
  perf_rings& operator=(const perf_rings&) = delete;
  ~perf_rings() { close_all(); }

  static std::size_t cpus() { return static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF)); }

  /// For the threads that the processes have, and all that they create. Times are by
  /// CLOCK_MONOTONIC. False with `errno` set.
  bool open(perf_event_attr wanted, const followed& job, std::size_t ring_size) {
    wanted.size = sizeof wanted;
    wanted.type = PERF_TYPE_SOFTWARE;
    wanted.inherit = wanted.exclude_hv = wanted.use_clockid = 1;
    wanted.inherit_thread = !job.has_descendants;
    wanted.clockid = CLOCK_MONOTONIC;
    size_ = std::max(ring_size, page_size());
    // All are listed first, lest one that has inherited the event gets a second.
    std::vector<pid_t> threads;
    for (const pid_t process : job.processes)
      for (thread_list alive(process); const auto each = alive.next();) threads.push_back(*each);
    errno = ESRCH;
    // An inherited event needs a ring for each CPU, and the program may move to any.
    for (std::size_t cpu = 0; cpu < cpus(); ++cpu) {
      int ring = -1;
      for (const pid_t thread : threads) {
        if (follow(wanted, thread, static_cast<int>(cpu), ring) || errno == ENODEV ||
            errno == ESRCH)
          continue;
        const int error = errno;
        close_all();
        errno = error;
        return false;
      }
    }
    return is_open();
  }

  [[nodiscard]] bool is_open() const { return !rings_.empty(); }
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

  /// Each is readable once its ring is half full.
  [[nodiscard]] std::vector<int> descriptors() const {
    std::vector<int> all;
    all.reserve(rings_.size());
    for (const mapped_ring& each : rings_) all.push_back(each.descriptor);
    return all;
  }

  /// Calls `take(header, record)` for each that is new, in order for each CPU.
  template <class Take> void drain(Take take) {
    for (const mapped_ring& each : rings_) {
      const auto head = std::atomic_ref(each.control->data_head).load(std::memory_order_acquire);
      for (auto at = each.control->data_tail; at < head;) {
        const auto header =
            word_in<perf_event_header>(bytes_at(each, at, sizeof(perf_event_header)), 0);
        const std::span<const char> record = bytes_at(each, at, header.size);
        if (header.type == PERF_RECORD_LOST)
          lost_ += word_in<std::uint64_t>(record, 16);
        else
          take(header, record);
        at += std::max<std::size_t>(header.size, sizeof header);
      }
      std::atomic_ref(each.control->data_tail).store(head, std::memory_order_release);
    }
  }

private:
  struct mapped_ring {
    int descriptor;
    perf_event_mmap_page* control;
  };

  std::span<const char> bytes_at(const mapped_ring& source, std::uint64_t at, std::size_t size) {
    const char* const start = reinterpret_cast<char*>(source.control) + source.control->data_offset;
    const std::size_t offset = at % size_;
    if (offset + size <= size_) return {start + offset, size};
    wrapped_.assign(start + offset, start + size_);
    wrapped_.insert(wrapped_.end(), start, start + (offset + size - size_));
    return wrapped_;
  }

  /// The first on a CPU gets the ring, and the others write to that.
  bool follow(perf_event_attr& wanted, pid_t thread, int cpu, int& ring) {
    const auto open_event = [&] {
      return static_cast<int>(
          syscall(SYS_perf_event_open, &wanted, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC));
    };
    int descriptor = open_event();
    if (descriptor < 0 && errno == EINVAL) {
      // Before Linux 5.13, child processes inherit it too.
      wanted.inherit_thread = 0;
      descriptor = open_event();
    }
    if (descriptor < 0) return false;
    events_.push_back(descriptor);
    if (ring >= 0) return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring) == 0;
    void* pages =
        mmap(nullptr, page_size() + size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (pages == MAP_FAILED) {
      errno = ENOMEM;
      return false;
    }
    rings_.push_back({ring = descriptor, static_cast<perf_event_mmap_page*>(pages)});
    return true;
  }

  void close_all() {
    for (const mapped_ring& each : rings_) munmap(each.control, page_size() + size_);
    for (const int each : events_) ::close(each);
    rings_.clear();
    events_.clear();
  }

  std::size_t size_ = 0;
  std::vector<mapped_ring> rings_;
  std::vector<int> events_;
  std::vector<char> wrapped_;
  std::uint64_t lost_ = 0;
};

} // namespace tscope::kernel
