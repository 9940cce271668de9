// The members of `mender` that open and close its window.
#include "model/limits.hpp"
#include "rewrite/mender.hpp"

#include <utility>

namespace tscope::eventlog {

void mender::open_window() {
  is_open_ = true;
  const auto [from, to] = wanted_.window;
  if (from != 0 || to <= facts_->end_time() || !wanted_.engines.is_everything() ||
      facts_->is_damaged() || facts_->has_wild_engines())
    mark_gaps();
  members_.open_window(from);
  reopen_contexts();
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    const auto number = static_cast<std::uint16_t>(index);
    if (!wanted_.engines.has(number)) continue;
    engine& host = engines_[number];
    for (const auto& [kind, gauge] : std::exchange(host.gauges, {}))
      out_->put(gauge.at(from, number));
    host.last_time = from;
    const logged_engine input = state_.engine(number);
    const std::optional<std::uint32_t> running = input.running();
    host.output_in_gc = input.in_gc;
    if (input.in_gc) out_->make<"gc_begin">(number, from);
    if (running) {
      if (host.output_running != running) start_run(*running, number, from, nullptr);
      continue;
    }
    reopen_scopes(state_, marked_scopes::owner_on(number, input), *out_, number, from);
  }
}

/// One that waits runs for an instant, so that it can stop again.
void mender::reopen_contexts() {
  const std::uint64_t from = wanted_.window.from;
  for (const openings::opening& each : openings_.all()) {
    const logged_engine input = state_.engine(each.engine);
    // The engine's row may belong to another by now.
    const bool is_other_running = input.running().value_or(each.context) != each.context;
    if (!wanted_.engines.has(each.engine) || is_other_running || input.in_gc ||
        find(each.context) == nullptr)
      continue;
    engines_[each.engine].last_time = from;
    start_run(each.context, each.engine, from, nullptr);
    openings_.lead_up(each.context, *out_, each.engine, from);
    if (!input.running()) {
      stop_reason why =
          each.why.is_wait() ? each.why : stop_reason{.detail = stop_detail::preempted};
      // Only damage gives one of the statuses that tscope never writes.
      if (why.status > stop_status::sleep ||
          todays_status(static_cast<std::uint16_t>(why.status)) !=
              static_cast<std::uint16_t>(why.status))
        why.status = stop_status::blocked;
      out_->make<"context_stop">(each.engine, from, each.context, why.status, why.detail);
      note_stop(each.engine, from);
    }
    if (each.site_of_region) out_->order_after(each.engine);
  }
}

bool mender::look_past_window(const event& each) {
  const std::uint64_t end = wanted_.window.to;
  if (!late_holds_) late_holds_.emplace(*facts_, openings_.awaited_locks(), end);
  if (const auto hold = late_holds_->take(each); hold && is_shown(each))
    out_->make<"lock_release">(each.engine, end, hold->id, hold->site, hold->is_shared, hold->held);
  return late_holds_->wants_more();
}

void mender::mark_gaps() {
  has_gaps_ = true;
  checks_work_ = false;
  const auto [from, to] = wanted_.window;
  out_->make<"excerpt">(no_engine, from, from, std::min(to, facts_->end_time()));
}

/// A thread that does not run gets no readings, so the window's first round takes its last one.
void mender::add_account(const event& each) {
  if (each.kind == id_of("thread_account")) {
    const std::uint64_t thread = get<"thread_account", "tid">(each);
    unwritten_accounts_.erase(thread);
    const auto state = static_cast<account_state>(get<"thread_account", "state">(each));
    if (!is_open_ && state != account_state::ended && unwritten_accounts_.size() < max_tracked)
      unwritten_accounts_.emplace(thread, each);
  } else if (is_open_) {
    std::erase_if(unwritten_accounts_, [&](const auto& kept) {
      const event reading = kept.second.at(each.time, no_engine);
      if (!is_of_same_log(get<"thread_account", "pid">(reading),
                          get<"process_account", "pid">(each)))
        return false;
      pass(reading);
      return true;
    });
  }
  if (is_shown(each)) pass(each);
}

/// What is valid depends on the runtime, whose name may come after the window.
void mender::name_the_runtime() {
  const dialect::runtime wanted = facts_->its_dialect().saved();
  if (written_dialect_.saved() == wanted) return;
  out_->make<"runtime_name">(no_engine, wanted_.window.from, 0,
                             std::string_view(wanted == dialect::runtime::ghc ? "GHC" : "mmc"));
}

void mender::end() {
  if (!is_open_) open_window();
  name_the_runtime();
  const std::uint64_t end =
      std::max(std::min(wanted_.window.to, facts_->end_time()), wanted_.window.from);
  // Where a log is cut, nothing is known of an engine after its last event.
  const bool is_known = !facts_->is_damaged() || wanted_.window.to <= facts_->end_time();
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    const auto number = static_cast<std::uint16_t>(index);
    const std::uint64_t time = is_known ? end : engines_[number].last_time;
    if (const auto running = engines_[number].output_running) {
      const auto scopes = state_.scopes().of(*running);
      for (std::size_t open = scopes.size(); open != 0; --open)
        if (!is_marked_site(scopes[open - 1].site))
          out_->make<"scope_end">(number, time, scopes[open - 1].depth);
    }
    close_activity(number, time);
  }
}

} // namespace tscope::eventlog
