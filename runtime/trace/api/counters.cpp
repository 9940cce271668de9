// Counters. The macro adds to the engine's own array, and whoever writes the log sums the arrays.
#include "support/warn.hpp"
#include "trace/engine/record.hpp"
#include "trace/shared/names.hpp"

using namespace tscope::trace;

[[gnu::tls_model("initial-exec")]] constinit __thread std::uint64_t* tscope_counts = nullptr;

namespace {

/// Slot 0 means none yet, and the last takes the names that find no other.
std::uint32_t slot_for(const char* name) {
  const std::uint32_t site = names.intern({name, "", "", 0});
  for (std::uint32_t slot = 1; site != 0 && slot < counter_slots - 1; ++slot)
    if (std::uint32_t owner = 0;
        tracer.counter_sites[slot].compare_exchange_strong(owner, site) || owner == site)
      return slot;
  static constinit std::atomic<bool> warned{false};
  if (!warned.exchange(true))
    tscope::warn("more than ", counter_slots - 2, " counters; the others are left out");
  return counter_slots - 1;
}

} // namespace

void tscope_count_slowly(uint32_t* cached_slot, const char* name, uint64_t amount) noexcept {
  if (cached_slot == nullptr || name == nullptr) return;
  if (tscope_counts == nullptr)
    record_slowly(TSCOPE_CLASS_COUNTERS,
                  [](engine& self, auto& /*out*/) { tscope_counts = self.shared.counts.data(); });
  if (!tracer.is_open() || (tracer.wanted.classes & TSCOPE_CLASS_COUNTERS) == 0) return;
  const std::atomic_ref cache(*cached_slot);
  if (cache.load(std::memory_order_relaxed) == 0)
    cache.store(slot_for(name), std::memory_order_relaxed);
  const std::uint32_t slot = cache.load(std::memory_order_relaxed) % counter_slots;
  std::atomic_ref(
      (tscope_counts != nullptr ? tscope_counts : tracer.counts_without_engine.data())[slot])
      .fetch_add(amount, std::memory_order_relaxed);
}
