#include "analysis/replay/loop.hpp"

#include "timeline/thresholds.hpp"

#include <cmath>
#include <numeric>
#include <queue>

namespace tscope::eventlog::replay {
namespace {

/// How a static schedule splits iterations: the first parts get one more than the others.
class static_split {
public:
  static_split(std::uint64_t iterations, std::uint64_t parts)
      : each_(iterations / parts), larger_(iterations % parts), parts_(parts) {}

  [[nodiscard]] std::uint64_t start_of(std::uint64_t part) const {
    part = std::min(part, parts_);
    return part * each_ + std::min(part, larger_);
  }
  [[nodiscard]] std::uint64_t size_of(std::uint64_t part) const {
    return start_of(part + 1) - start_of(part);
  }
  /// The number of parts for the end.
  [[nodiscard]] std::uint64_t part_with(std::uint64_t iteration) const {
    if (iteration >= start_of(parts_)) return parts_;
    const std::uint64_t in_larger = start_of(larger_);
    return iteration < in_larger ? iteration / (each_ + 1)
                                 : larger_ + (iteration - in_larger) / each_;
  }

private:
  std::uint64_t each_;
  std::uint64_t larger_;
  std::uint64_t parts_;
};

/// The iterations of one member's part are taken to be even.
double static_time(std::span<const member_work> members, std::uint64_t iterations,
                   std::uint64_t team_size) {
  const static_split recorded(iterations, members.size());
  const static_split wanted(iterations, team_size);
  std::vector<double> before(members.size() + 1);
  for (std::size_t index = 0; index < members.size(); ++index)
    before[index + 1] = before[index] + (recorded.size_of(index) != 0 ? members[index].shared : 0);
  const auto work_before = [&](std::uint64_t iteration) {
    const std::uint64_t part = recorded.part_with(iteration);
    if (part == members.size()) return before.back();
    return before[part] + members[part].shared *
                              ratio(iteration - recorded.start_of(part), recorded.size_of(part));
  };
  // The longest part is one that a member's starts in, or the first that lies inside a member's.
  double longest = 0;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const std::uint64_t first = wanted.part_with(recorded.start_of(index));
    for (const std::uint64_t part : {first, first + 1})
      longest = std::max(
          work_before(wanted.start_of(part + 1)) - work_before(wanted.start_of(part)), longest);
  }
  return longest;
}

double rounds_of(double pieces, double team_size) {
  return std::ceil(pieces / team_size);
}

/// Each goes to the thread that is free first.
double list_schedule(std::span<const chunk_group> chunks, std::uint64_t team_size) {
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at;
  double end = 0;
  for (const chunk_group& each : chunks) {
    double start = 0;
    if (free_at.size() == team_size) {
      start = free_at.top();
      free_at.pop();
    }
    free_at.push(start + each.work);
    end = std::max(start + each.work, end);
  }
  return end;
}

/// As a share of all the chunks' work.
double dynamic_share(std::span<const chunk_group> chunks, std::uint64_t team_size) {
  chunk_group all;
  double largest_group = 0;
  for (const chunk_group& each : chunks) {
    all.count += each.count;
    all.work += each.work;
    all.longest = std::max(each.longest, all.longest);
    if (each.count > 1) largest_group = std::max(each.work, largest_group);
  }
  const auto threads = static_cast<double>(team_size);
  if (threshold::chunks_for_each_thread * largest_group * threads <= all.work)
    return ratio(list_schedule(chunks, team_size), all.work);
  return std::max(ratio(rounds_of(all.count, threads), all.count), ratio(all.longest, all.work));
}

/// Its first chunk is the largest, and the later ones even out the rest.
double guided_share(const loop& shape, std::uint64_t team_size) {
  chunk_group all;
  for (const chunk_group& each : shape.chunks) {
    all.iterations += each.iterations;
    all.work += each.work;
  }
  const chunk_group& first = shape.chunks.front();
  // libgomp starts with an even share, and libomp with half of that.
  const double of_even_share = std::clamp(
      ratio(first.iterations * static_cast<double>(shape.members.size()), all.iterations), 0.5,
      1.0);
  double left = std::max(std::ceil(of_even_share * ratio(all.iterations, team_size)),
                         static_cast<double>(shape.chunk_size));
  double work = 0;
  for (const chunk_group& each : shape.chunks) {
    const double taken = std::min(left, each.iterations);
    work += each.work * ratio(taken, each.iterations);
    left -= taken;
  }
  return ratio(work, all.work);
}

double shared_time(const loop& shape, std::span<const member_work> members, double work,
                   std::uint64_t team_size, sharing how) {
  if (!shape.chunks.empty())
    return work * (shape.is_guided ? guided_share(shape, team_size)
                                   : dynamic_share(shape.chunks, team_size));
  if (how == sharing::evenly)
    return shape.iterations != 0 ? static_time(members, shape.iterations, shape.iterations) : 0;
  const std::uint64_t iterations =
      shape.iterations != 0 ? shape.iterations : shape.likely_iterations();
  return static_time(members, iterations != 0 ? iterations : members.size() * team_size, team_size);
}

} // namespace

/// Half of a team may well be a loop whose second half is cheap.
std::uint64_t loop::likely_iterations() const {
  if (iterations != 0 || !chunks.empty()) return 0;
  const double most = std::ranges::max(members, {}, &member_work::shared).shared;
  const auto is_busy = [most](const member_work& each) {
    return each.shared > threshold::work_without_an_iteration * most;
  };
  const auto first_idle = std::ranges::find_if_not(members, is_busy);
  if (first_idle == members.end() || std::any_of(first_idle, members.end(), is_busy)) return 0;
  const auto busy = static_cast<std::uint64_t>(first_idle - members.begin());
  return busy == 2 || 2 * busy < members.size() ? busy : 0;
}

double time_of(const loop& shape, std::span<const member_work> members, std::uint64_t team_size,
               sharing how) {
  double shared = 0;
  double alone = 0;
  double longest_alone = 0;
  for (const member_work& each : members) {
    shared += each.shared;
    alone += each.alone;
    longest_alone = std::max(each.alone, longest_alone);
  }
  const double of_loop = shared_time(shape, members, shared, team_size, how);
  // In a static loop, the thread that had the section still has its own part to do.
  const bool is_static = shape.chunks.empty() && how == sharing::by_its_schedule;
  return std::max(is_static ? of_loop + longest_alone : std::max(of_loop, longest_alone),
                  ratio(shared + alone, team_size));
}

} // namespace tscope::eventlog::replay
