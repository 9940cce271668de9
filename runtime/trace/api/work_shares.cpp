// The loops and sections of teams. Short chunks are logged together, and the shortest do not even
// each read the clock.
#include "trace/engine/record.hpp"

using namespace tscope;
using namespace tscope::trace;

static_assert(eventlog::work_share_kind{TSCOPE_SHARE_SINGLE} == eventlog::work_share_kind::single &&
              eventlog::work_share_kind{TSCOPE_SHARE_GUIDED} ==
                  eventlog::work_share_kind::guided_loop);

void tscope_share_begin(tscope_share share, uint64_t iterations, uint64_t chunk_size) noexcept {
  if (static_cast<unsigned>(share) > TSCOPE_SHARE_GUIDED) return;
  const auto kind = static_cast<std::uint8_t>(share);
  record_event<"work_share">(TSCOPE_CLASS_SPARKS, kind, iterations, chunk_size);
  engine* const self = this_thread.attached;
  if (self == nullptr || !eventlog::has_chunks(eventlog::work_share_kind{kind})) return;
  const std::uint64_t now = tracer.time.ticks();
  self->chunks = {.began = now, .read_at = now};
}

void tscope_share_chunk(uint64_t iterations) noexcept {
  constexpr std::uint64_t shortest_event_ns = 100'000;
  constexpr std::uint64_t usual_reading_ns = 4000;
  constexpr std::uint32_t longest_stride = 31;
  engine* const self = this_thread.attached;
  if (self == nullptr) return;
  chunk_sums& sums = self->chunks;
  if (sums.iterations_running != 0) ++sums.count;
  sums.iterations += std::exchange(sums.iterations_running, iterations);
  if (iterations != 0 && sums.until_reading != 0) {
    --sums.until_reading;
    return;
  }

  const std::uint64_t now = std::max(tracer.time.ticks(), sums.read_at);
  const clock::line from_zero{0, 0, tracer.time.current_line().slope};
  const std::uint64_t before_last = from_zero.at(sums.read_at - sums.began);
  const std::uint64_t last = from_zero.at(now - std::exchange(sums.read_at, now));
  if (last > 2 * usual_reading_ns)
    sums.stride = 0;
  else if (last < usual_reading_ns / 2 && sums.count != 0)
    sums.stride = std::min(2 * sums.stride + 1, longest_stride);
  sums.until_reading = sums.stride;

  const bool is_due = before_last + last >= std::max(shortest_event_ns, self->logged_grain);
  if (sums.count == 0 || (iterations != 0 && !is_due)) return;
  record_event<"loop_chunks">(TSCOPE_CLASS_SPARKS, sums.count, sums.iterations, before_last);
  sums.began = now;
  sums.count = sums.iterations = 0;
}
