#include "recorder/sources/perf_rings.hpp"

#include "support/pages.hpp"

#include <sys/ioctl.h>

#include <cerrno>

namespace tscope::recorder {

perf_ring::~perf_ring() {
  if (control_ != nullptr) munmap(control_, page_size() + size_);
  for (const int each : events_) close(each);
}

bool perf_ring::add(perf_event_attr wanted, pid_t thread, int cpu, std::size_t size) {
  size = std::max(size, page_size());
  wanted.watermark = 1;
  wanted.wakeup_watermark = static_cast<std::uint32_t>(size / 4);
  const auto event = static_cast<int>(
      syscall(SYS_perf_event_open, &wanted, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  if (event < 0) return false;
  events_.push_back(event);
  if (control_ != nullptr) return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, events_.front()) == 0;
  void* const pages =
      mmap(nullptr, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  errno = ENOMEM;
  if (pages == MAP_FAILED) return false;
  control_ = static_cast<perf_event_mmap_page*>(pages);
  size_ = size;
  return true;
}

std::span<const char> perf_ring::bytes_at(std::uint64_t at, std::size_t size) {
  const char* const start = reinterpret_cast<char*>(control_) + control_->data_offset;
  const std::size_t offset = at % size_;
  if (offset + size <= size_) return {start + offset, size};
  wrapped_.assign(start + offset, start + size_);
  wrapped_.insert(wrapped_.end(), start, start + (offset + size - size_));
  return wrapped_;
}

} // namespace tscope::recorder
