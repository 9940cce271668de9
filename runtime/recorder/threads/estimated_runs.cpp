#include "recorder/threads/estimated_runs.hpp"

#include "trace/shared/call_note.hpp"

#include <numeric>

namespace tscope::recorder {

void estimated_runs::switch_at(std::uint64_t time, bool runs, pid_t id, shown& its, facts& into) {
  time = std::max(time, its.until);
  if (its.is_running) its.wanted += time - its.until;
  its.until = time;
  if (std::exchange(its.is_running, runs) != runs)
    into.push_back(
        {time, its.process, id, switched{runs ? thread_state::on_cpu : thread_state::blocked}});
}

void estimated_runs::fill(const fact& reading, shown& its, facts& into) {
  const kernel::thread_account& account = std::get<account_read>(reading.what).account;
  const auto set = [&](std::uint64_t time, bool runs) {
    switch_at(time, runs, reading.thread, its, into);
  };
  const std::uint64_t from = its.until;
  const std::uint64_t now = std::max(reading.time, from);
  const std::uint64_t wanted = account.cpu + account.runnable;
  const bool has_blocked = std::exchange(its.blocks, account.blocks) != account.blocks;
  const std::uint64_t ran = std::min(wanted - std::min(its.wanted, wanted), now - from);
  // A handler or a cancellation can leave a wait unnoted.
  if (account.is_running && ran > (now - from) / 2) its.is_in_wait = false;

  if (its.is_in_wait) {
    set(now, false);
  } else if (its.is_running && account.is_running && !has_blocked) {
    set(now, true);
  } else if (!its.is_running && account.is_running) {
    set(now - ran, true);
    set(now, true);
  } else {
    if (ran >= trace::shortest_wait_ns) set(from, true);
    set(from + ran, false);
    set(now, account.is_running);
  }
  // The account of a running thread lags by a tick, and by any wait for a CPU that is going on.
  const std::uint64_t lag = account.is_running ? 10'000'000 : 0;
  its.wanted = std::clamp(its.wanted, wanted - std::min(lag, wanted), wanted + lag);
}

void estimated_runs::end_process(pid_t process, std::uint64_t time, facts& into) {
  std::erase_if(threads_, [&](auto& entry) {
    auto& [id, its] = entry;
    if (its.process != process) return false;
    const std::uint64_t end = its.exiting_at > its.until ? its.exiting_at : time;
    into.push_back({std::max(end, its.until), process, id, ended{}});
    return true;
  });
}

/// Half way between the readings, unless it would have run far longer unseen than seen. Otherwise
/// each short child that a reading happens to catch would be charged half an interval.
std::uint64_t estimated_runs::likely_end(const shown& its, std::uint64_t missed_at) {
  if (its.exiting_at > its.until) return its.exiting_at;
  const std::uint64_t half_way = std::midpoint(its.until, std::max(missed_at, its.until));
  return its.is_running ? std::min(its.until + its.wanted, half_way) : half_way;
}

void estimated_runs::note_following(const fact& change) {
  const bool is_followed = std::get<followed>(change.what).is_so;
  if (change.thread == 0) {
    are_all_followed_ = is_followed;
  } else if (is_followed) {
    followed_.insert(change.thread);
    threads_.erase(change.thread);
  }
}

void estimated_runs::add(fact each, facts& into) {
  if (std::holds_alternative<followed>(each.what)) note_following(each);
  if (std::holds_alternative<ended>(each.what)) followed_.erase(each.thread);
  const bool is_followed = are_all_followed_ || followed_.contains(each.thread);
  if (const auto* start = std::get_if<began>(&each.what); start != nullptr && !is_followed)
    threads_.try_emplace(each.thread, shown{.process = each.process,
                                            .until = each.time,
                                            .wanted = start->wanted_before,
                                            .is_running = start->state == thread_state::on_cpu});
  // The kernel's records of it have ceased.
  if (const auto* reading = std::get_if<account_read>(&each.what);
      reading != nullptr && !is_followed && !threads_.contains(each.thread)) {
    const kernel::thread_account& account = reading->account;
    shown& its = threads_[each.thread] = {.process = each.process,
                                          .until = each.time,
                                          .wanted = account.cpu + account.runnable,
                                          .blocks = account.blocks,
                                          .is_running = !account.is_running};
    switch_at(each.time, account.is_running, each.thread, its, into);
  }
  const auto* wait = std::get_if<waited>(&each.what);
  if (wait != nullptr && wait->child != 0) end_process(wait->child, each.time - 1, into);

  if (const auto known = threads_.find(each.thread); known != threads_.end()) {
    shown& its = known->second;
    if (std::holds_alternative<account_read>(each.what)) {
      fill(each, its, into);
    } else if (std::holds_alternative<attached>(each.what)) {
      switch_at(each.time, true, each.thread, its, into);
    } else if (std::holds_alternative<about_to_exit>(each.what)) {
      its.exiting_at = each.time;
    } else if (const auto* end = std::get_if<ended>(&each.what)) {
      each.time = end->is_exact ? std::max(each.time, its.until) : likely_end(its, each.time);
      threads_.erase(known);
    } else if (std::holds_alternative<began_waiting>(each.what)) {
      switch_at(each.time, true, each.thread, its, into);
      each.time = its.until;
      into.push_back(each);
      switch_at(each.time, false, each.thread, its, into);
      its.is_in_wait = true;
      return;
    } else if (wait != nullptr) {
      switch_at(each.time, true, each.thread, its, into);
      each.time = its.until;
      its.is_in_wait = false;
    }
  }
  into.push_back(std::move(each));
}

} // namespace tscope::recorder
