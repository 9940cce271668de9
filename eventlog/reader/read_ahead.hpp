#pragma once

#include "reader/time_order.hpp"

#include <future>

namespace tscope::eventlog {

/// Calls `visit(event)` in time order until it gives false, while another thread reads and sorts
/// the next batch. It pays where visiting an event costs as much as reading it.
/// That thread calls `look_early(event)` for each.
template <class Visit, class Look>
void read_ahead(time_order& events, Visit visit, Look look_early) {
  constexpr std::size_t batch_events = 32'768;
  constexpr std::size_t batch_bytes = std::size_t{1} << 19U;
  struct batch {
    std::vector<event> room = std::vector<event>(batch_events);
    std::vector<char> payloads = std::vector<char>(batch_bytes + max_payload_size);
    std::span<const event> events;
  };
  const auto fill = [&](batch* into) {
    char* at = into->payloads.data();
    const char* const full_at = at + batch_bytes;
    std::size_t count = 0;
    for (event& copy : into->room) {
      const event* each = at < full_at ? events.next() : nullptr;
      if (each == nullptr) break;
      look_early(*each);
      const std::size_t size = each->size;
      copy = *each;
      copy.data = at;
      copy_payload(*each, at);
      at += size;
      ++count;
    }
    into->events = std::span(into->room).first(count);
  };

  std::array<batch, 2> batches;
  fill(batches.data());
  for (std::size_t turn = 0; !batches[turn].events.empty(); turn ^= 1U) {
    std::future<void> next = std::async(fill, &batches[turn ^ 1U]);
    for (const event& each : batches[turn].events)
      if (!visit(each)) return;
    next.get();
  }
}

template <class Visit> void read_ahead(time_order& events, Visit visit) {
  read_ahead(events, visit, [](const event&) {});
}

} // namespace tscope::eventlog
