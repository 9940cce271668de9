#include "rewrite/mender.hpp"

#include "text/utf8.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

/// Bytes of numbers before the text of an event that `has_strict_text`.
std::size_t text_offset(std::uint16_t kind) {
  return kind == id_of("message") || kind == id_of("marker") || kind == id_of("runtime_message")
             ? 0
             : 4;
}

/// Takes the event's totals, unless damage has made one go down or become absurd.
bool continues_counters(spark_totals& totals, const event& counters) {
  const spark_totals next = totals_in(counters);
  if (!std::ranges::equal(totals, next, [](std::uint64_t before, std::uint64_t after) {
        return after >= before && after < std::uint64_t{1} << 56U;
      }))
    return false;
  totals = next;
  return true;
}

} // namespace

mender::mender(const log_facts& facts, selection wanted, event_sink& out)
    : facts_(&facts), wanted_(std::move(wanted)), out_(&out), members_(wanted_.engines, out) {}

bool mender::add(const event& each) {
  // Most of a large log.
  if (is_spark_detail(each.kind) && each.engine < engines_.size() &&
      each.time < wanted_.window.to && (is_open_ || each.time < wanted_.window.from)) {
    if (is_open_ && wanted_.engines.has(each.engine)) out_->put(each);
    engines_[each.engine].last_time = each.time;
    return true;
  }
  if (!is_open_ && each.time >= wanted_.window.from) open_window();
  if (each.time >= wanted_.window.to) return false;
  if (each.engine != no_engine)
    add_on_engine(each, is_open_ && wanted_.engines.has(each.engine));
  else if (!needs_engine(each.kind))
    add_other(each, is_open_ && (each.kind != id_of("time_sample") ||
                                 wanted_.engines.has(get<"time_sample", "on">(each))));
  state_.apply(each);
  return true;
}

void mender::open_window() {
  is_open_ = true;
  const auto [from, to] = wanted_.window;
  if (from != 0 || to <= facts_->end_time() || !wanted_.engines.is_everything() ||
      facts_->is_damaged())
    out_->make<"excerpt">(no_engine, from, from, std::min(to, facts_->end_time()));
  members_.open_window(from);
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    const auto number = static_cast<std::uint16_t>(index);
    if (!wanted_.engines.has(number)) continue;
    engine& host = engines_[number];
    for (const auto& [kind, gauge] : std::exchange(host.gauges, {}))
      out_->put(gauge.at(from, number));
    host.last_time = from;
    host.output_in_gc = host.in_gc;
    if (host.in_gc)
      out_->make<"gc_begin">(number, from);
    else if (host.running)
      start_run(*host.running, number, from, nullptr);
    if (host.running) continue;
    for (const tracker::open_scope& scope : state_.scopes_on(number))
      out_->make<"scope_begin">(number, from, scope.site, scope.depth);
  }
}

void mender::add_on_engine(const event& each, bool is_shown) {
  engine& host = engine_at(each.engine);
  switch (each.kind) {
  case id_of("context_run"):
    host.running = context_in(each);
    host.in_gc = false;
    contexts_.try_emplace(context_in(each));
    if (is_shown) start_run(context_in(each), each.engine, each.time, &each);
    break;
  case id_of("context_stop"): add_stop(each, is_shown); break;
  case id_of("gc_begin"):
  case id_of("gc_end"): add_gc(each, is_shown); break;
  case id_of("spark_run"):
  case id_of("spark_steal"):
  case id_of("old_spark_run"):
  case id_of("old_spark_steal"):
    if (const auto found = contexts_.find(host.running.value_or(0)); found != contexts_.end()) {
      found->second.needs_spark = false;
      found->second.output_needs_spark = found->second.output_needs_spark && !is_shown;
    }
    if (is_shown) pass(each);
    break;
  case id_of("scope_begin"):
  case id_of("scope_end"):
    if (is_shown)
      pass(each);
    else if (host.running)
      contexts_[*host.running].has_stale_scopes = true;
    break;
  default:
    if (each.kind == id_of("spark_counters") && !continues_counters(host.sparks, each)) break;
    if (!is_open_ && is_gauge(each.kind)) host.gauges[each.kind] = kept_event(each);
    add_other(each, is_shown);
  }
  host.last_time = each.time;
}

void mender::add_other(const event& each, bool is_shown) {
  switch (each.kind) {
  case id_of("context_create"):
  case id_of("context_runnable"):
  case id_of("context_migrate"):
  case id_of("context_wake"):
  case id_of("context_for_sparks"):
  case id_of("context_label"):
  case id_of("context_release"): add_about_context(each, is_shown); return;
  default: break;
  }
  if (memberships::concerns(each.kind)) {
    members_.add(each, is_open_, is_shown);
  } else if (is_shown) {
    pass(each);
  } else if (is_definition(each.kind) || describes_process(each.kind)) {
    event early = each;
    early.engine = no_engine;
    pass(early);
  }
}

void mender::add_about_context(const event& each, bool is_shown) {
  const std::uint32_t number = context_in(each);
  const auto found = each.kind == id_of("context_create") ? contexts_.try_emplace(number).first
                                                          : contexts_.find(number);
  if (found == contexts_.end()) {
    // Of a context that has finished, or was created in a part that is lost, only harmless events
    // stay.
    const bool is_harmless =
        each.kind == id_of("context_label") || each.kind == id_of("context_release") ||
        each.kind == id_of("context_runnable") ||
        (each.kind == id_of("context_wake") && facts_->writer() != writer_kind::tscope &&
         get<"context_wake", "on">(each) != each.engine);
    if (is_shown && is_harmless) pass(each);
    return;
  }
  context& subject = found->second;
  const bool is_written = subject.is_written;
  bool is_valid = each.engine != no_engine || is_written;
  switch (each.kind) {
  case id_of("context_create"):
    is_valid = !is_written;
    subject.is_written = is_written || is_shown;
    break;
  case id_of("context_wake"):
    is_valid = is_valid &&
               (subject.runs_on == no_engine || (facts_->writer() != writer_kind::tscope &&
                                                 get<"context_wake", "on">(each) != each.engine));
    break;
  case id_of("context_for_sparks"):
    // Without the events of sparks, the mark would only make the log invalid.
    is_valid =
        facts_->has_spark_runs() && !subject.output_needs_spark && subject.runs_on == no_engine;
    subject.needs_spark = true;
    subject.output_needs_spark = subject.output_needs_spark || (is_shown && is_valid);
    break;
  case id_of("context_release"): is_valid = is_written; break;
  default: break;
  }
  if (is_shown && is_valid) {
    introduce(number, each.engine, each.time);
    pass(each);
  }
  if (each.kind == id_of("context_label") && !(is_shown && is_valid))
    subject.label = kept_event(each);
  if (each.kind == id_of("context_release") && facts_->writer() == writer_kind::tscope &&
      subject.runs_on == no_engine)
    contexts_.erase(found);
}

void mender::add_stop(const event& each, bool is_shown) {
  engine& host = engine_at(each.engine);
  const std::uint32_t number = context_in(each);
  host.running.reset();
  if (is_shown && host.output_running == number) {
    pass(each);
    note_stop(each.engine, each.time);
  } else if (is_shown && host.output_running) {
    close_activity(each.engine, host.last_time);
  }
  const auto found = contexts_.find(number);
  if (found != contexts_.end() && found->second.runs_on == no_engine &&
      get<"context_stop", "status">(each) == static_cast<unsigned>(stop_status::finished))
    contexts_.erase(found);
}

void mender::add_gc(const event& each, bool is_shown) {
  engine& host = engine_at(each.engine);
  host.in_gc = each.kind == id_of("gc_begin");
  if (host.in_gc) host.running.reset();
  if (!is_shown) return;
  if (host.in_gc) close_activity(each.engine, host.last_time);
  if (std::exchange(host.output_in_gc, host.in_gc) != host.in_gc) pass(each);
}

void mender::pass(const event& each) {
  if (has_strict_text(each.kind)) [[unlikely]] {
    const std::size_t offset = text_offset(each.kind);
    if (each.size < offset) return;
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

mender::context& mender::introduce(std::uint32_t number, std::uint16_t on, std::uint64_t time) {
  context& subject = contexts_[number];
  if (!std::exchange(subject.is_written, true)) out_->make<"context_create">(on, time, number);
  if (const auto label = std::exchange(subject.label, std::nullopt)) pass(label->at(time, on));
  return subject;
}

void mender::start_run(std::uint32_t number, std::uint16_t on, std::uint64_t time,
                       const event* original) {
  close_activity(on, engines_[on].last_time);
  context& started = introduce(number, on, time);
  if (started.runs_on != no_engine)
    close_activity(started.runs_on, engines_[started.runs_on].last_time);
  if (started.stopped_on != on && microsecond_of(started.stopped_at) == microsecond_of(time))
    out_->order_after(started.stopped_on);

  if (original != nullptr)
    out_->put(*original);
  else
    out_->make<"context_run">(on, time, number);
  started.runs_on = on;
  engines_[on].output_running = number;

  if (started.output_needs_spark && !started.needs_spark) {
    out_->make<"spark_run">(on, time, 0);
    started.output_needs_spark = false;
  }
  if (!std::exchange(started.has_stale_scopes, false)) return;
  for (const tracker::open_scope& scope : state_.scopes_of(number))
    out_->make<"scope_begin">(on, time, scope.site, scope.depth);
}

void mender::note_stop(std::uint16_t on, std::uint64_t time) {
  context& stopped =
      contexts_[std::exchange(engines_[on].output_running, std::nullopt).value_or(0)];
  stopped.runs_on = no_engine;
  stopped.stopped_on = on;
  stopped.stopped_at = time;
}

void mender::close_activity(std::uint16_t on, std::uint64_t time) {
  engine& host = engines_[on];
  if (std::exchange(host.output_in_gc, false)) out_->make<"gc_end">(on, time);
  if (!host.output_running) return;
  const std::uint32_t number = *host.output_running;
  if (std::exchange(contexts_[number].output_needs_spark, false))
    out_->make<"spark_run">(on, time, 0);
  out_->make<"context_stop">(on, time, number, stop_status::yield, stop_detail::log_end);
  note_stop(on, time);
}

void mender::end() {
  if (!is_open_) open_window();
  const std::uint64_t end =
      std::max(std::min(wanted_.window.to, facts_->end_time()), wanted_.window.from);
  // Where a log is cut, nothing is known of an engine after its last event.
  const bool is_known = !facts_->is_damaged() || wanted_.window.to <= facts_->end_time();
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    const auto number = static_cast<std::uint16_t>(index);
    const std::uint64_t time = is_known ? end : engines_[number].last_time;
    if (const auto running = engines_[number].output_running) {
      const auto scopes = state_.scopes_of(*running);
      for (std::size_t open = scopes.size(); open != 0; --open)
        out_->make<"scope_end">(number, time, scopes[open - 1].depth);
    }
    close_activity(number, time);
  }
}

mender::engine& mender::engine_at(std::uint16_t number) {
  if (number >= engines_.size()) engines_.resize(number + std::size_t{1});
  return engines_[number];
}

} // namespace tscope::eventlog
