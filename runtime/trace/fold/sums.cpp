#include "trace/fold/sums.hpp"

#include <memory>

namespace tscope::trace {
namespace {

using eventlog::encode;
using eventlog::folded_kind;

char* encode_durations(char* at, std::uint64_t time, std::uint32_t site, folded_kind kind,
                       const duration_sums& sums, std::string_view buckets = {}) {
  if (sums.count == 0) return at;
  return encode<"folded_durations">(at, time, site, kind, sums.count, sums.total, sums.least,
                                    sums.most, sums.squares, buckets);
}

template <unsigned StepBits>
char* encode_durations(char* at, std::uint64_t time, std::uint32_t site, folded_kind kind,
                       const duration_sums& sums, const histogram<StepBits>& spread) {
  std::array<char, 2 * sizeof spread.counts> pairs;
  char* end = pairs.data();
  for (std::size_t bucket = 0; sums.count != 0 && bucket < spread.counts.size(); ++bucket)
    if (spread.counts[bucket] != 0)
      end = eventlog::store<4>(eventlog::store<4>(end, spread.middle_of(bucket)),
                               spread.counts[bucket]);
  return encode_durations(at, time, site, kind, sums, std::string_view(pairs.data(), end));
}

char* encode_and_clear(char* at, std::uint64_t time, std::uint32_t site, folded_kind kind,
                       outermost_sums& sums) {
  if (sums.count == 0) return at;
  at = encode<"folded_outermost">(at, time, site, kind, sums.count, sums.duration, sums.work,
                                  sums.span);
  sums = {};
  return at;
}

} // namespace

site_sums& fold_sums::find(std::uint32_t site) {
  std::size_t slot = site % slot_count;
  while (sites_[slot] != 0 && sites_[slot] != site + 1) slot = (slot + 1) % slot_count;
  if (sites_[slot] == 0) {
    sites_[slot] = site + 1;
    used_slots_[used_++] = static_cast<std::uint8_t>(slot);
    std::construct_at(&slots_[slot].sums);
  }
  return slots_[slot].sums;
}

char* fold_sums::encode_outermost(char* at, std::uint64_t time) {
  for (const std::size_t slot : std::span(used_slots_).first(used_)) {
    site_sums& sums = slots_[slot].sums;
    const std::uint32_t site = sites_[slot] - 1;
    at = encode_and_clear(at, time, site, folded_kind::conjunction, sums.outermost_conjunctions);
    at = encode_and_clear(at, time, site, folded_kind::scope, sums.outermost_scopes);
    sums.open_conjunctions = sums.open_scopes = 0;
  }
  return at;
}

char* fold_sums::encode_all(char* at, std::uint64_t time) {
  for (const std::size_t slot : std::span(used_slots_).first(std::exchange(used_, 0))) {
    const site_sums& sums = slots_[slot].sums;
    const std::uint32_t site = std::exchange(sites_[slot], 0) - 1;
    if (sums.conjuncts.count + sums.conjunctions.count + sums.scopes.count != 0)
      at = encode<"folded_site">(at, time, site, sums.own_work, sums.own_in_scope, sums.sparks,
                                 sums.as_spark, sums.blocked, sums.until_join, sums.is_of_team);
    at = encode_durations(at, time, site, folded_kind::conjunction, sums.conjunctions);
    at = encode_durations(at, time, site, folded_kind::conjunct, sums.conjuncts,
                          sums.conjunct_sizes);
    at = encode_durations(at, time, site, folded_kind::scope, sums.scopes, sums.scope_durations);
    at = encode_durations(at, time, site, folded_kind::lock_wait, sums.lock_waits);
  }
  if (const engine_sums counts = std::exchange(engine, {}); counts != engine_sums{})
    at = encode<"folded_counts">(at, time, counts.runs, counts.tasks, counts.taken_back,
                                 counts.overflowed, counts.scopes, counts.unexplained_waits,
                                 counts.in_unknown_waits);
  return at;
}

} // namespace tscope::trace
