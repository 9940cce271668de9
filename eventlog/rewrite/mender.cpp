#include "rewrite/mender.hpp"

#include "model/limits.hpp"
#include "text/utf8.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

/// Bytes of numbers before the text of an event that `needs::utf8`.
std::size_t text_offset(std::uint16_t kind) {
  return traits_of(kind).is(role::message) || traits_of(kind).is(role::marker) ? 0 : 4;
}

/// Damage can make a total go down, or become absurd.
bool can_follow(const spark_totals& before, const spark_totals& after) {
  constexpr std::uint64_t absurd = std::uint64_t{1} << 56U;
  return std::ranges::equal(before, after, [](std::uint64_t earlier, std::uint64_t later) {
    return later >= earlier && later < absurd;
  });
}

/// In other logs, what breaks the rules of work is simply left out.
bool has_work_to_check(const log_facts& facts) {
  return facts.its_dialect().follows_each_spark() ||
         facts.has_any<"conjunction_begin", "conjunction_end", "conjunction_spark",
                       "conjunct_begin", "conjunct_end", "future_create", "future_set",
                       "future_read", "future_wait", "future_resume", "future_end">();
}

} // namespace

mender::mender(const log_facts& facts, selection wanted, event_sink& out)
    : facts_(&facts), wanted_(std::move(wanted)), out_(&out),
      uses_todays_stops_(!facts.its_dialect().may_have_old_stops()), has_gaps_(facts.has_gaps()),
      checks_work_(!has_gaps_ && has_work_to_check(facts)),
      rules_{&facts.its_dialect().declared(), &facts,
             [this](const violation& found) {
               if (has_gaps_) return;
               contradiction_ = found;
               mark_gaps();
             }},
      work_model_(facts.its_dialect()), written_dialect_(facts.its_dialect().declared()),
      sound_engines_(facts.sound_engines()), state_(facts.its_dialect()),
      members_(wanted_.engines, out), openings_(facts), engines_(facts.engines()) {}

bool mender::add(const event& each) {
  const bool is_wild = each.engine >= sound_engines_ && each.engine != no_engine;
  return is_wild ? add_wild(each) : add_on_row(each);
}

bool mender::add_on_row(const event& each) {
  if (!is_open_ && each.time >= wanted_.window.from) open_window();
  if (each.time >= wanted_.window.to) return look_past_window(each);
  if (!is_open_ ||
      (wanted_.window.to != time_window::no_end && !traits_of(each.kind).is(role::spark_detail)))
    openings_.add(each);
  const traits its = traits_of(each.kind);
  if (checks_work_ && is_open_ && each.kind != id_of("context_run") &&
      each.kind != id_of("context_stop"))
    work_.check(each, work_model_);
  if (each.engine == no_engine) {
    if (its.has(needs::engine) || its.is(role::spark_start) ||
        each.kind == id_of("mercury_spark_steal"))
      return true;
    if (its.is(role::context)) {
      state_.apply(each, *this);
    } else {
      add_other(each);
      state_.apply(each);
    }
    return true;
  }
  if (its.is(role::spark_detail)) { // most of a large log
    if (is_open_ && wanted_.engines.has(each.engine)) out_->put(each);
  } else if (!state_.apply(each, *this) || its.is(role::message)) {
    add_other(each);
  }
  engines_[each.engine].last_time = each.time;
  return true;
}

[[gnu::noinline]] bool mender::add_wild(const event& each) {
  const auto next_free = static_cast<std::uint16_t>(sound_engines_ + rows_of_wild_.size());
  event moved = each;
  moved.engine = rows_of_wild_.try_emplace(each.engine, next_free).first->second;
  return add_on_row(moved);
}

bool mender::is_shown(const event& each) const {
  if (!is_open_) return false;
  if (each.engine != no_engine) return wanted_.engines.has(each.engine);
  const bool is_sample = each.kind == id_of("time_sample") || each.kind == id_of("kernel_sample") ||
                         each.kind == id_of("lock_sample") || each.kind == id_of("sample_use");
  return !is_sample || wanted_.engines.has(get<"time_sample", "on">(each));
}

void mender::add_other(const event& each) {
  // A damaged header has given this id to something else, and the output needs it for markers.
  if (each.id == id_of("block")) return;
  const traits its = traits_of(each.kind);
  if (its.is(role::gauge) && !is_open_ && each.engine != no_engine)
    engines_[each.engine].gauges[each.kind] = kept_event(each);
  if (its.is(role::membership)) {
    members_.add(each, is_open_, is_shown(each));
  } else if (its.is(role::account)) {
    add_account(each);
  } else if (each.kind == id_of("cpus") && !wanted_.engines.is_everything()) {
    // The engines that are left are not the whole program.
    out_->make<"cpus">(no_engine, each.time, get<"cpus", "count">(each),
                       get<"cpus", "quota_thousandths">(each), get<"cpus", "tick_ns">(each),
                       get<"cpus", "has_switches">(each), false);
  } else if (is_shown(each)) {
    pass(each);
  } else if (its.is(role::definition) || its.is(role::process)) {
    event early = each;
    early.engine = no_engine;
    pass(early);
  }
}

void mender::on(const event& at, const context_ran& ran) {
  record_of(ran.context);
  if (is_shown(at)) start_run(ran.context, at.engine, at.time, &at);
}

void mender::on(const event& at, const context_stopped& stopped) {
  const engine& host = engines_[at.engine];
  if (is_shown(at) && host.output_running == stopped.context) {
    if (!stopped.why.is_finished() && !facts_->its_dialect().may_omit_sparks())
      run_missing_spark(at.engine, at.time);
    pass_stop(at);
    note_stop(at.engine, at.time);
  } else if (is_shown(at) && host.output_running) {
    close_activity(at.engine, host.last_time);
  }
  if (!stopped.why.is_finished()) return;
  if (const context* subject = find(stopped.context);
      subject != nullptr && subject->runs_on == no_engine)
    contexts_.erase(stopped.context);
}

void mender::pass_stop(const event& stop) {
  constexpr std::size_t status_offset = type_of<"context_stop">.offset_of(1);
  const std::uint16_t logged = get<"context_stop", "status">(stop);
  const std::uint16_t status =
      uses_todays_stops_ ? todays_status(facts_->its_dialect().declared().status_of(stop)) : logged;
  if (status == logged) {
    out_->put(stop);
    return;
  }
  kept_event modern(stop);
  store<2>(&modern.payload()[status_offset], status);
  out_->put(modern.get());
}

void mender::on(const event& at, const gc_began& /*began*/) {
  if (!is_shown(at)) return;
  close_activity(at.engine, engines_[at.engine].last_time);
  engines_[at.engine].output_in_gc = true;
  pass(at);
}

void mender::on(const event& at, const gc_ended& /*ended*/) {
  if (!is_shown(at) || !engines_[at.engine].output_in_gc) return;
  engines_[at.engine].output_in_gc = false;
  pass(at);
}

void mender::on(const event& at, const spark_started& started) {
  if (started.is_stolen && started.spark.creator == at.engine) return;
  const bool is_seen = traits_of(at.kind).is(role::spark_start);
  if (context* taker = is_seen ? find_running(at.engine) : nullptr) taker->needs_spark = false;
  if (!is_shown(at)) return;
  if (const auto running = engines_[at.engine].output_running; running && is_seen)
    record_of(*running).output_needs_spark = false;
  pass(at);
}

void mender::on(const event& at, const sparks_counted& counted) {
  if (!can_follow(engines_[at.engine].sparks, counted.totals)) return;
  engines_[at.engine].sparks = counted.totals;
  add_other(at);
}

void mender::add_scope(const event& each) {
  if (is_shown(each)) {
    if (traits_of(each.kind).is(role::scope)) pass(each);
  } else if (const auto running = state_.engine(each.engine).running()) {
    record_of(*running).has_stale_scopes = true;
  }
}

// Of a context that has finished, or was created in a part that is lost, only the events that no
// validator minds stay.

void mender::on(const event& at, context_created created) {
  context& subject = record_of(created.context);
  if (subject.is_written || !is_shown(at)) return;
  subject.is_written = true;
  pass_about(created.context, at);
}

void mender::on(const event& at, context_queued queued) {
  if (find(queued.context) != nullptr)
    pass_about(queued.context, at);
  else if (is_shown(at))
    pass(at);
}

void mender::on(const event& at, context_woken woken) {
  if (const context* subject = find(woken.context)) {
    if (subject->runs_on == no_engine || woken.is_request) pass_about(woken.context, at);
  } else if (woken.is_request && is_shown(at)) {
    pass(at);
  }
}

void mender::on(const event& at, context_migrated migrated) {
  if (find(migrated.context) != nullptr) pass_about(migrated.context, at);
}

void mender::on(const event& at, context_marked_for_sparks marked) {
  context* subject = find(marked.context);
  if (subject == nullptr) return;
  subject->needs_spark = true;
  // Without the events of sparks, the mark would only make the log invalid.
  if (facts_->has(role::spark_start) && !subject->output_needs_spark &&
      subject->runs_on == no_engine)
    subject->output_needs_spark = pass_about(marked.context, at);
}

void mender::on(const event& at, context_labelled labelled) {
  if (context* subject = find(labelled.context)) {
    if (!pass_about(labelled.context, at)) subject->label = kept_event(at);
  } else if (is_shown(at)) {
    pass(at);
  }
}

void mender::on(const event& at, context_released released) {
  context* subject = find(released.context);
  if (subject == nullptr) {
    if (is_shown(at)) pass(at);
    return;
  }
  if (subject->is_written) pass_about(released.context, at);
  if (released.may_run_again) return;
  if (subject->runs_on == no_engine)
    contexts_.erase(released.context);
  else
    subject->is_released = true;
}

mender::context& mender::record_of(std::uint32_t number) {
  if (context* known = find(number)) [[likely]]
    return *known;
  return *contexts_.insert(number).first = {};
}

mender::context* mender::find_running(std::uint16_t on) {
  return find(state_.running_on(on));
}

/// Passes an event about a known context, after its creation if the output lacks that. False if the
/// event is left out.
bool mender::pass_about(std::uint32_t number, const event& each) {
  const context& subject = record_of(number);
  if (!is_shown(each) || subject.is_released || (each.engine == no_engine && !subject.is_written))
    return false;
  introduce(number, each.engine, each.time);
  pass(each);
  return true;
}

void mender::pass(const event& each) {
  if (traits_of(each.kind).has(needs::utf8)) [[unlikely]] {
    const std::size_t offset = text_offset(each.kind);
    if (each.size < offset) return;
    if (each.kind == id_of("runtime_name")) written_dialect_.note_runtime(each);
    if (!is_utf8(each.payload().substr(offset))) {
      const mended_text text(each.payload().substr(offset), max_payload_size - offset);
      kept_event mended(each);
      mended.payload().resize(offset + text.size());
      store_text(mended.payload().data() + offset, text);
      out_->put(mended.get());
      return;
    }
  }
  out_->put(each);
}

void mender::introduce(std::uint32_t number, std::uint16_t on, std::uint64_t time) {
  context& subject = record_of(number);
  if (!std::exchange(subject.is_written, true)) out_->make<"context_create">(on, time, number);
  if (const auto label = std::exchange(subject.label, std::nullopt)) pass(label->at(time, on));
}

void mender::start_run(std::uint32_t number, std::uint16_t on, std::uint64_t time,
                       const event* original) {
  close_activity(on, engines_[on].last_time);
  context& started = record_of(number);
  if (started.runs_on != no_engine)
    close_activity(started.runs_on, engines_[started.runs_on].last_time);
  if (!started.is_written || started.label) introduce(number, on, time);
  if (started.stopped_on != on && started.stopped_on != no_engine &&
      microsecond_of(started.stopped_at) == microsecond_of(time)) {
    out_->order_after(started.stopped_on);
    // Only a log with gaps may leave that to the file's order.
    if (!has_gaps_ && facts_->its_dialect().separates_causes()) mark_gaps();
  }

  if (original != nullptr)
    out_->put(*original);
  else
    out_->make<"context_run">(on, time, number);
  started.runs_on = on;
  engines_[on].output_running = number;

  if (started.output_needs_spark && !started.needs_spark) run_missing_spark(on, time);
  if (std::exchange(started.has_stale_scopes, false))
    reopen_scopes(state_, number, *out_, on, time);
}

void mender::note_stop(std::uint16_t on, std::uint64_t time) {
  context& stopped =
      record_of(std::exchange(engines_[on].output_running, std::nullopt).value_or(0));
  stopped.runs_on = no_engine;
  stopped.stopped_on = on;
  stopped.stopped_at = time;
  if (stopped.is_released) stopped = {};
}

/// A context that is marked for sparks has to run one before it stops.
void mender::run_missing_spark(std::uint16_t on, std::uint64_t time) {
  if (std::exchange(record_of(engines_[on].output_running.value_or(0)).output_needs_spark, false))
    out_->make<"spark_run">(on, time, 0);
}

void mender::close_activity(std::uint16_t on, std::uint64_t time) {
  engine& host = engines_[on];
  if (std::exchange(host.output_in_gc, false)) out_->make<"gc_end">(on, time);
  if (!host.output_running) return;
  const std::uint32_t number = *host.output_running;
  run_missing_spark(on, time);
  out_->make<"context_stop">(on, time, number, stop_status::yield, stop_detail::log_end);
  note_stop(on, time);
}

} // namespace tscope::eventlog
