// A writer that waits for room in a pipe, whose reader at other times waits for input. With a
// larger buffer, each could work during the other's wait.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

struct waits_at_pipe {
  std::uint64_t time = 0;
  const held_up* longest = nullptr;
};

void find_small_pipes(findings& found) {
  const run_figures& run = found.run();
  if (!run.is_of_threads()) return;
  // By the writer and the reader: the waits for room, and for input.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::array<waits_at_pipe, 2>> pipes;
  for (const held_up& each : run.waits.between_threads) {
    const stop_reason why = run.waits.rows[each.row].why;
    if (why.detail != stop_detail::own_pipe || each.wake_ups < threshold::least_hand_overs)
      continue;
    waits_at_pipe& side = why.status == stop_status::write ? pipes[{each.waiter, each.cause}][0]
                                                           : pipes[{each.cause, each.waiter}][1];
    side.time += each.time;
    if (side.longest == nullptr || each.time > side.longest->time) side.longest = &each;
  }
  std::map<std::uint32_t, std::uint64_t> on_path;
  for (const thread_on_path& each : run.critical->threads) on_path[each.thread] = each.on_cpu;
  const auto where = [&](const waits_at_pipe& side) {
    return at_site(*run.waits.rows[side.longest->row].place);
  };
  for (const auto& [ends, sides] : pipes) {
    const auto& [for_room, for_input] = sides;
    if (for_room.longest == nullptr || for_input.longest == nullptr) continue;
    const wait_figures& row = run.waits.rows[for_room.longest->row];
    // Only what both have on the critical path could overlap. Another stage may set the pace.
    const std::uint64_t overlap =
        std::min({for_room.time, for_input.time, on_path[ends.first], on_path[ends.second]});
    found.add(std::min(static_cast<double>(overlap),
                       found.share_of_idle_cores(for_room.time + for_input.time)),
              {.kind = "turns",
               .place = row.place->index != 0 ? row.place : nullptr,
               .example = row.longest.window,
               .text = fmt::format("Two stages take turns at a pipe that is too small. The {} "
                                   "waits {} for room{}, and the {} waits {} for input{}.",
                                   run.one_in_words(run.threads[ends.first].name),
                                   brief_time(for_room.time), where(for_room),
                                   run.one_in_words(run.threads[ends.second].name),
                                   brief_time(for_input.time), where(for_input)),
               .remedy = "Give the pipe a larger buffer, as with F_SETPIPE_SZ, or pass on smaller "
                         "pieces as they are made.",
               .explains = {.threads = {ends.first, ends.second}}});
  }
}

} // namespace

const rule rules::small_pipe{generality::mechanism, find_small_pipes};

} // namespace tscope::eventlog
