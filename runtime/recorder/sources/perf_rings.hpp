// Perf events, and the rings that the kernel writes their records to.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <atomic>
#include <cstring>
#include <span>
#include <vector>

namespace tscope::recorder {

template <class Word> Word word_in(std::span<const char> record, std::size_t at) {
  Word word{};
  if (at <= record.size() && sizeof word <= record.size() - at)
    std::memcpy(&word, &record[at], sizeof word);
  return word;
}

/// Of one CPU or one thread, with all the events that write to it.
class perf_ring {
public:
  perf_ring() = default;
  perf_ring(const perf_ring&) = delete;
  perf_ring& operator=(const perf_ring&) = delete;
  ~perf_ring();

  /// The first event gets the ring, whose size is a power of two. `cpu` is -1 for any. False with
  /// `errno` set, which is ENOMEM if the user may lock no more memory.
  bool add(perf_event_attr wanted, pid_t thread, int cpu, std::size_t size);
  /// -1 if it has no event.
  [[nodiscard]] int descriptor() const { return events_.empty() ? -1 : events_.front(); }

  /// Calls `take(header, record)` for each that is new.
  template <class Take> void drain(Take take) {
    if (control_ == nullptr) return;
    const auto head = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
    for (auto at = control_->data_tail; at < head;) {
      const auto header = word_in<perf_event_header>(bytes_at(at, sizeof(perf_event_header)), 0);
      take(header, bytes_at(at, header.size));
      at += std::max<std::size_t>(header.size, sizeof header);
    }
    std::atomic_ref(control_->data_tail).store(head, std::memory_order_release);
  }

private:
  std::span<const char> bytes_at(std::uint64_t at, std::size_t size);

  perf_event_mmap_page* control_ = nullptr;
  std::size_t size_ = 0;
  std::vector<int> events_;
  std::vector<char> wrapped_;
};

} // namespace tscope::recorder
