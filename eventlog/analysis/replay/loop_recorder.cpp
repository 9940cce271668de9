#include "analysis/replay/loop_recorder.hpp"

#include <cmath>
#include <numeric>

namespace tscope::eventlog::replay {
namespace {

constexpr std::size_t most_chunks_in_a_loop = 4096;
constexpr std::size_t most_chunks = 200'000;
/// For each loop once there are that many in all.
constexpr std::size_t fewest_chunks = 8;

void sort_and_merge(std::vector<chunk_group>& chunks, std::size_t most) {
  std::ranges::stable_sort(chunks, {}, &chunk_group::began_at);
  if (chunks.size() <= most) return;
  const std::size_t together = (chunks.size() + most - 1) / most;
  std::vector<chunk_group> merged;
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    const chunk_group& next = chunks[index];
    if (index % together == 0) merged.push_back({.began_at = next.began_at});
    chunk_group& sum = merged.back();
    sum = {sum.began_at, sum.count + next.count, sum.iterations + next.iterations,
           sum.work + next.work, std::max(sum.longest, next.longest)};
  }
  chunks = std::move(merged);
}

} // namespace

seat loop_recorder::join(const graph::context& self, const graph::conjunction& region) {
  if (region.slot >= rounds_.size()) rounds_.resize(region.slot + 1);
  round& open = rounds_[region.slot];
  // A damaged log could go on adding them.
  if (open.members.size() > no_engine) return {};
  open.members.push_back({.rank = self.number == region.owner_number ? 0 : self.number,
                          .chunks_since = self.since,
                          .ran_before_chunks = self.ran});
  return {region.slot, static_cast<std::uint32_t>(open.members.size() - 1), open.number};
}

void loop_recorder::add_step(seat taken, std::uint32_t step, double work) {
  round& open = rounds_[taken.slot];
  member& self = open.members[taken.member];
  (self.is_in_section ? self.work.alone : self.work.shared) += work;
  if (step != none) open.gathered.steps.push_back({taken.member, step});
}

void loop_recorder::note(seat taken, const graph::context& self, const work_share_began& began) {
  round& open = rounds_[taken.slot];
  member& its = open.members[taken.member];
  its.is_in_section = is_for_one_thread(began.kind);
  its.chunks_since = self.since;
  its.ran_before_chunks = self.ran;
  if (!is_loop(began.kind)) return;
  loop& gathered = open.gathered;
  // Of several loops with no barrier between them, it knows only the longest.
  gathered.iterations = std::max(began.iterations, gathered.iterations);
  gathered.chunk_size = began.chunk_size;
  gathered.is_guided = began.kind == work_share_kind::guided_loop;
}

void loop_recorder::add_chunks(round& open, chunk_group more) {
  loop& gathered = open.gathered;
  // libomp gives a team of one all its chunks at once.
  if (!gathered.is_guided && gathered.chunk_size != 0)
    more.count = std::max(std::ceil(ratio(more.iterations, gathered.chunk_size)), more.count);
  more.longest = ratio(more.work, more.count);
  if (gathered.chunks.size() == 2 * most_chunks_in_a_loop)
    sort_and_merge(gathered.chunks, most_chunks_in_a_loop);
  gathered.chunks.push_back(more);
}

/// Those before the last were short, so their time was all work.
void loop_recorder::note(seat taken, const graph::context& self, const chunks_run& chunks) {
  round& open = rounds_[taken.slot];
  member& its = open.members[taken.member];
  const std::uint64_t work = self.ran - std::exchange(its.ran_before_chunks, self.ran);
  const std::uint64_t began_at = std::exchange(its.chunks_since, self.since);
  if (chunks.count == 0) return;
  const auto count = static_cast<double>(chunks.count);
  const auto iterations = static_cast<double>(chunks.iterations);
  const std::uint64_t before_last = std::min(chunks.before_last, work);
  if (chunks.count == 1 || 2 * before_last > work) {
    add_chunks(open, {began_at, count, iterations, static_cast<double>(work)});
    return;
  }
  const double of_last = std::floor(iterations / count);
  add_chunks(open, {began_at, count - 1, iterations - of_last, static_cast<double>(before_last)});
  add_chunks(open, {began_at + before_last, 1, of_last, static_cast<double>(work - before_last)});
}

void loop_recorder::note(seat taken, const graph::member_arrived& arrival) {
  member_work& work = rounds_[taken.slot].members[taken.member].work;
  if (arrival.is_solo) work.alone += std::exchange(work.shared, 0);
}

/// GCC does not say where `single nowait` ends. What the others did too was no part of it.
void loop_recorder::settle_sections(round& ended) {
  double shared = 0;
  for (const member& each : ended.members) shared += each.work.shared;
  for (member& each : ended.members) {
    if (!each.is_in_section) continue;
    const double usual = ratio(shared - each.work.shared, ended.members.size() - 1);
    const double moved = std::clamp(usual - each.work.shared, 0.0, each.work.alone);
    each.work = {each.work.shared + moved, each.work.alone - moved};
  }
}

void loop_recorder::keep(round& ended, const graph::conjunction& region) {
  settle_sections(ended);
  std::vector<std::uint32_t> order(ended.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t each) { return ended.members[each].rank; });
  loop& fresh = graph_->loops.emplace_back(std::move(ended.gathered));
  fresh.region = region.place;
  std::vector<std::uint32_t> position(order.size());
  double shared = 0;
  for (const std::uint32_t each : order) {
    position[each] = static_cast<std::uint32_t>(fresh.members.size());
    shared += fresh.members.emplace_back(ended.members[each].work).shared;
  }
  for (loop::member_step& each : fresh.steps) each.member = position[each.member];

  double in_chunks = 0;
  for (const chunk_group& each : fresh.chunks) in_chunks += each.work;
  if (!fresh.chunks.empty() && 2 * in_chunks < shared) {
    // Most of the round is a static loop that the log does not show.
    fresh.chunks.clear();
    fresh.iterations = 0;
  }
  sort_and_merge(fresh.chunks, chunks_kept_ < most_chunks ? most_chunks_in_a_loop : fewest_chunks);
  fresh.chunks.shrink_to_fit();
  chunks_kept_ += fresh.chunks.size();
}

void loop_recorder::end_round(const graph::conjunction& region) {
  if (region.slot >= rounds_.size()) return;
  round& ended = rounds_[region.slot];
  graph_->teams.largest = std::max(ended.members.size(), graph_->teams.largest);
  if (!ended.has_tasks && !ended.gathered.steps.empty()) keep(ended, region);
  ++ended.number;
  ended.members.clear();
  ended.gathered = {};
  ended.has_tasks = false;
}

} // namespace tscope::eventlog::replay
