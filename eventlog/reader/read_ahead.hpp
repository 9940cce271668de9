#pragma once

#include "reader/time_order.hpp"

#include <cstring>
#include <future>

namespace tscope::eventlog {

/// Calls `visit(event)` in time order until it gives false, while another thread reads and sorts
/// the next batch. It pays where visiting an event costs as much as reading it.
template <class Visit> void read_ahead(time_order& events, Visit visit) {
  constexpr std::size_t batch_events = 65'536;
  constexpr std::size_t batch_bytes = std::size_t{1} << 20U;
  struct batch {
    std::vector<event> events;
    std::vector<char> payloads = std::vector<char>(batch_bytes + max_payload_size);
  };
  const auto fill = [&events](batch* into) {
    into->events.clear();
    into->events.reserve(batch_events);
    char* at = into->payloads.data();
    for (const event* each = nullptr; into->events.size() < batch_events &&
                                      at < into->payloads.data() + batch_bytes &&
                                      (each = events.next()) != nullptr;) {
      std::memcpy(at, each->data, each->size);
      into->events.emplace_back(*each).data = at;
      at += each->size;
    }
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

} // namespace tscope::eventlog
