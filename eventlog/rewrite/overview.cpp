#include "rewrite/overview.hpp"

#include "model/limits.hpp"

#include <fmt/format.h>

#include <utility>

namespace tscope::eventlog {
namespace {

// Shares of the budget, in hundredths.
constexpr std::uint64_t runs_share = 55;
constexpr std::uint64_t gc_share = 10;
constexpr std::uint64_t gauges_share = 10;
constexpr std::uint64_t text_share = 4; ///< for each of markers, messages and labels

void announce(event_sink& out, std::uint64_t time, std::uint64_t resolution,
              const std::string& what) {
  out.make<"overview">(no_engine, time, resolution);
  out.make<"runtime_message">(no_engine, time,
                              std::string_view("This log is an overview: " + what));
}

} // namespace

without_spark_detail::without_spark_detail(std::uint64_t start_time, event_sink& next)
    : stage(next) {
  announce(next, start_time, 0, "per-spark detail is left out");
}

std::uint64_t joined_runs::resolution_for(const plan& wanted) {
  // In one resolution, an engine has at most two groups, or a group and a long run.
  constexpr std::uint64_t most_bytes =
      2 * size_of<"context_run", "context_stop", "gc_begin", "gc_end">;
  const std::uint64_t steps =
      wanted.budget / 100 * runs_share / most_bytes / std::max(wanted.engines, 1U);
  return std::min((wanted.window.to - wanted.window.from) / std::max<std::uint64_t>(steps, 1) + 1,
                  coarsest_resolution(wanted.window));
}

joined_runs::joined_runs(const plan& wanted, const census& input, const dialect& spoken,
                         event_sink& next)
    : stage(next), plan_(wanted), model_(spoken), highest_context_(input.highest_context()),
      keeps_gcs_(input.bytes_of(role::gc) <= wanted.budget / 100 * gc_share) {
  const std::uint64_t gauge_budget = wanted.budget / 100 * gauges_share;
  const std::uint64_t rounds =
      gauge_budget / size_of<"spark_counters", "heap_allocated", "heap_size", "heap_live"> /
      std::max(wanted.engines, 1U);
  gauge_interval_ =
      input.bytes_of(role::gauge) <= gauge_budget
          ? 0
          : (wanted.window.to - wanted.window.from) / std::max<std::uint64_t>(rounds, 1);

  const auto share_for = [&, total = wanted.budget / 100 * text_share](auto is_counted) {
    return allowance{total, input.bytes_of(is_counted) <= total};
  };
  markers_ = share_for(role::marker);
  labels_allowed_ = share_for([](std::uint16_t kind) { return kind == id_of("context_label"); });
  messages_ = share_for(role::message);
  announce(
      next, wanted.window.from, wanted.resolution,
      fmt::format("runs shorter than {} ns are joined, and detail is left out", wanted.resolution));
}

void joined_runs::put(const event& each) {
  const bool places_engine =
      each.kind == id_of("set_join") &&
      joined_sets_.emplace(get<"set_join", "set">(each), get<"set_join", "member">(each)).second;
  const traits its = traits_of(each.kind);
  if (its.is(role::process) || its.is(role::extent) || places_engine)
    next().put(each);
  else if (its.is(role::marker))
    put_within(markers_, each);
  else if (its.is(role::message))
    put_message(each);
  else if (each.engine != no_engine)
    put_on_engine(each);
}

/// With only some of the messages that mark scopes, their durations would be wrong.
void joined_runs::put_message(const event& each) {
  if (messages_.is_enough || !scope_mark_in(each.payload())) put_within(messages_, each);
}

void joined_runs::put_on_engine(const event& each) {
  if (each.engine >= engines_.size()) engines_.resize(each.engine + std::size_t{1});
  const traits its = traits_of(each.kind);
  if (keeps_gcs_ && its.is(role::gc)) {
    if (each.kind == id_of("gc_begin")) write_group(each.engine);
    next().put(each);
  } else if (its.is(role::gauge)) {
    put_gauge(each);
  } else {
    model_.apply(each, *this);
  }
}

void joined_runs::on(const event& at, const context_stopped& stopped) {
  if (!join(at.engine, at.time, &engine::group_busy)) put_long_run(at, stopped.context);
  if (!stopped.why.is_finished()) return;
  labels_.erase(stopped.context);
  written_.erase(stopped.context);
}

void joined_runs::on(const event& at, context_labelled labelled) {
  if (labels_.size() < max_tracked) labels_.insert_or_assign(labelled.context, kept_event(at));
}

void joined_runs::on(const event& at, const gc_ended& /*ended*/) {
  if (join(at.engine, at.time, &engine::group_gc)) return;
  next().make<"gc_begin">(at.engine, engines_[at.engine].began_at);
  next().put(at);
}

/// Adds what ends now to the engine's group, unless it is long enough to stand by itself.
bool joined_runs::join(std::uint16_t number, std::uint64_t end, std::uint64_t engine::* total) {
  engine& host = engines_[number];
  const std::uint64_t length = end - std::min(host.began_at, end);
  if (length >= plan_.resolution || end > host.group_start + plan_.resolution) write_group(number);
  if (length >= plan_.resolution) return false;
  if (host.group_busy + host.group_gc == 0) host.group_start = host.began_at;
  host.*total += length;
  return true;
}

void joined_runs::put_long_run(const event& stop, std::uint32_t context) {
  const std::uint64_t start = engines_[stop.engine].began_at;
  if (context > highest_context_) {
    engines_[stop.engine].group_start = start;
    engines_[stop.engine].group_busy = stop.time - start;
    write_group(stop.engine);
    return;
  }
  const auto [place, is_new] = written_.try_emplace(context, stop.engine);
  if (is_new) next().make<"context_create">(stop.engine, start, context);
  if (place->second != stop.engine) next().order_after(std::exchange(place->second, stop.engine));
  if (const auto label = labels_.extract(context))
    put_within(labels_allowed_, label.mapped().at(start, stop.engine));
  next().make<"context_run">(stop.engine, start, context);
  next().put(stop);
}

/// Joined runs get a context of the engine's own, since a real one may run elsewhere at that time.
void joined_runs::write_group(std::uint16_t number) {
  engine& host = engines_[number];
  const std::uint32_t context = highest_context_ + 1 + number;
  const std::uint64_t busy_end = host.group_start + host.group_busy;
  if (std::exchange(host.group_busy, 0) != 0) {
    if (!std::exchange(host.has_context, true)) {
      next().make<"context_create">(number, host.group_start, context);
      next().make<"context_label">(number, host.group_start, context,
                                   std::string_view("short runs, joined"));
    }
    next().make<"context_run">(number, host.group_start, context);
    next().make<"context_stop">(number, busy_end, context, stop_status::yield, stop_detail::none);
  }
  if (host.group_gc == 0) return;
  next().make<"gc_begin">(number, busy_end);
  next().make<"gc_end">(number, busy_end + std::exchange(host.group_gc, 0));
}

void joined_runs::put_gauge(const event& each) {
  gauge& latest = engines_[each.engine].gauges[each.kind];
  if (latest.written_at && each.time < *latest.written_at + gauge_interval_) {
    latest.held = kept_event(each);
    return;
  }
  latest = {each.time, std::nullopt};
  next().put(each);
}

void joined_runs::put_within(allowance& share, const event& each) {
  const auto [from, to] = plan_.window;
  const double passed =
      static_cast<double>(std::max(each.time, from) - from) / static_cast<double>(to - from + 1);
  const std::uint64_t spent = share.spent + variable_prefix_size + each.size;
  if (!share.is_enough &&
      static_cast<double>(spent) > static_cast<double>(share.total) * (0.1 + 0.9 * passed))
    return;
  share.spent = spent;
  next().put(each);
}

void joined_runs::finish() {
  for (std::size_t number = 0; number < engines_.size(); ++number) {
    write_group(static_cast<std::uint16_t>(number));
    for (const auto& [kind, latest] : engines_[number].gauges)
      if (latest.held) next().put(latest.held->get());
  }
  next().finish();
}

} // namespace tscope::eventlog
