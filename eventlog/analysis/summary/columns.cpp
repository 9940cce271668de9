#include <fmt/format.h>

#include "analysis/summary/columns.hpp"

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

namespace tscope::eventlog {
namespace {

using enum view;
using subject = const table_row&;

columns joined(std::initializer_list<columns> parts) {
  columns all;
  for (const columns& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

const site_figures& figures(subject at) {
  return at.place->figures;
}
const conjunction_figures& forks(subject at) {
  return figures(at).conjunctions;
}
const conjunct_figures& conjuncts(subject at) {
  return figures(at).conjuncts;
}
const future_figures& futures(subject at) {
  return figures(at).futures;
}
const scope_figures& scopes(subject at) {
  return figures(at).scopes;
}

auto scope_quantile(subject at, double share) {
  return scopes(at).durations.at(share, scopes(at).duration);
}

std::optional<std::uint64_t> span_of(subject at) {
  // It has none until one of its conjunctions has ended.
  return at.run->span && forks(at).span != 0 ? std::optional(forks(at).span) : std::nullopt;
}

std::vector<placement> everywhere(int position, std::string_view heading) {
  return {{first_screen, position, heading}, {text, position, heading}, {page, position, heading}};
}

columns location_columns() {
  return {{"function", unit::name, [](subject at) { return at.place->name.function; }},
          {"file", unit::name, [](subject at) { return at.place->name.file; }},
          {"line", unit::count, [](subject at) { return at.place->name.line; }}};
}

columns name_columns(std::vector<placement> shown) {
  return joined(
      {{{"site", unit::name, [](subject at) { return at.place->name.title; }, std::move(shown)}},
       location_columns()});
}

column described_name(std::string_view heading) {
  return {"",
          unit::name,
          [](subject at) { return at.place->name.described(); },
          {{text, 0, heading}, {page, 0, heading}}};
}

column critical_column(std::string key, std::uint64_t site_figures::* time,
                       std::vector<placement> shown) {
  return {std::move(key), unit::share,
          [=](subject at) { return known_ratio(figures(at).*time, at.run->span.value_or(0)); },
          std::move(shown), [=](subject at) { return critical_share(*at.run, figures(at).*time); }};
}

/// What holds for the whole lock is shown only once.
bool is_first_of_lock(subject at) {
  return at.holds == at.lock->holds.data();
}

/// Where threads have waited longest for these holds.
cell site_of_waiters(subject at) {
  const wait_figures* worst = nullptr;
  std::uint64_t most = 0;
  for (const wait_figures& row : at.run->waits.rows) {
    std::uint64_t caused = 0;
    if (at.lock->waited_by_site.contains(row.place))
      for (const auto& [cause, time] : row.causes) caused += cause.hold == at.place ? time : 0;
    if (caused > most) std::tie(worst, most) = std::pair(&row, caused);
  }
  return worst != nullptr ? cell(worst->place->name.title) : cell();
}

/// How many conjuncts were in some state at once. Text has both figures in one cell.
columns level_columns(const std::string& state, level site::* count,
                      std::uint64_t (*time_in_state)(subject), placement shown) {
  const auto peak = [=](subject at) { return (at.place->*count).peak; };
  const auto mean = [=](subject at) {
    return known_ratio(time_in_state(at), forks(at).outermost_duration);
  };
  const auto both = [=](subject at) {
    const std::optional<double> known = mean(at);
    return fmt::format("{} / {}", known ? fmt::format("{:.2f}", *known) : "-", peak(at));
  };
  return {{"peak_" + state, unit::count, peak},
          {"mean_" + state, unit::factor, mean, {shown}, both}};
}

} // namespace

// clang-format off

const columns& critical_path_columns() {
  static const columns all = joined({
    name_columns({}),
    {{"time_ns", unit::time, [](subject at) { return figures(at).critical; }},
     critical_column("share", &site_figures::critical, {})},
  });
  return all;
}

const columns& fork_columns() {
  static const columns all = joined({
    name_columns({{text_of_durations, 0, "site"},
                  {text_of_conjuncts, 0, "site"}}),
    {{"", unit::name,
      [](subject at) { return at.place->name.title + (at.place->is_of_tasks() ? " (tasks)" : ""); },
      {{text, 0, "site"}, {page, 0, "site"}}},
     {"kind", unit::name,
      [](subject at) { return std::string(at.place->is_of_tasks() ? "task" : "conjunction"); }},
     {"count", unit::count, [](subject at) { return at.place->count(); },
      {{text, 1, "count"}, {page, 1, "count"}}},
     {"work_ns", unit::time, [](subject at) { return at.place->work(); },
      {{text, 2, "work"}, {page, 2, "work"}}},
     {"own_work_ns", unit::time, [](subject at) { return figures(at).own_work; },
      {{text, 3, "own work"}, {page, 3, "own work"}}},
     {"span_ns", unit::time, span_of, {{text, 4, "span"}, {page, 4, "span"}}},
     {"parallelism", unit::factor,
      [](subject at) { return known_ratio(at.place->work(), span_of(at).value_or(0)); },
      {{text, 5, "parallelism"}, {page, 5, "parallelism"}}},
     critical_column("critical_share", &site_figures::critical,
                     {{text, 6, "critical"}, {page, 6, "critical path"}})},
    duration_columns("duration", [](subject at) -> auto& { return forks(at).duration; },
                     {.least = {{text_of_durations, 1, "least"}},
                      .mean = {{text_of_durations, 2, "mean"}},
                      .most = {{text_of_durations, 3, "longest"}},
                      .deviation = {{text_of_durations, 4, "deviation"}}}),
    {{"sparks", unit::count, [](subject at) { return conjuncts(at).sparks; },
      {{text, 7, "sparks"}}},
     {"stolen_share", unit::share,
      [](subject at) { return known_ratio(conjuncts(at).stolen, conjuncts(at).sparks); },
      {{text, 8, "stolen"}, {page, 8, "stolen"}}},
     {"same_engine_share", unit::share,
      [](subject at) { return known_ratio(forks(at).ended_at_home, forks(at).duration.count); },
      {{text_of_durations, 7, "same engine"}}}},
    level_columns("running", &site::running, [](subject at) { return figures(at).own_work; },
                  {text_of_durations, 5, "running (mean / peak)"}),
    level_columns("runnable", &site::runnable,
                  [](subject at) { return conjuncts(at).as_spark + conjuncts(at).runnable; },
                  {text_of_durations, 6, "runnable"}),
    {{"conjuncts.as_spark_ns", unit::time, [](subject at) { return conjuncts(at).as_spark; },
      {{text_of_conjuncts, 3, "as a spark"}}},
     {"conjuncts.running_ns", unit::time, [](subject at) { return figures(at).own_work; },
      {{text_of_conjuncts, 4, "running"}}},
     {"conjuncts.blocked_ns", unit::time, [](subject at) { return conjuncts(at).blocked; },
      {{text_of_conjuncts, 5, "blocked"}}},
     {"conjuncts.runnable_ns", unit::time, [](subject at) { return conjuncts(at).runnable; },
      {{text_of_conjuncts, 6, "runnable"}}},
     {"conjuncts.until_join_ns", unit::time, [](subject at) { return conjuncts(at).until_join; },
      {{text_of_conjuncts, 7, "until the join"}}}},
    duration_columns("conjuncts.size", [](subject at) -> auto& { return conjuncts(at).size; },
                     {.count = {{text_of_conjuncts, 1, "count"}},
                      .mean = {{text_of_conjuncts, 2, "mean size"}, {page, 7, "mean conjunct"}}}),
    {{"conjuncts.histogram", unit::count, [](subject at) -> auto& { return conjuncts(at).sizes; }}},
  });
  return all;
}

const columns& future_columns() {
  static const columns all = joined({
    name_columns({}),
    {described_name("future"),
     {"count", unit::count, [](subject at) { return futures(at).count; },
      {{text, 1, "count"}, {page, 1, "count"}}},
     {"reads", unit::count, [](subject at) { return futures(at).reads; },
      {{text, 2, "reads"}, {page, 2, "reads"}}},
     {"suspended_share", unit::share,
      [](subject at) { return known_ratio(futures(at).suspended, futures(at).reads); },
      {{text, 3, "suspended"}, {page, 3, "suspended"}}},
     {"mean_read_minus_set_ns", unit::time,
      [](subject at) { return known_ratio(futures(at).read_minus_set, futures(at).reads); },
      {{text, 4, "mean read - set"}, {page, 4, "mean read − set"}}},
     {"blocked_ns", unit::time, [](subject at) { return futures(at).blocked; },
      {{text, 5, "blocked"}, {page, 5, "blocked"}}},
     {"mean_set_to_conjunct_end_ns", unit::time,
      [](subject at) {
        return known_ratio(futures(at).set_to_conjunct_end, futures(at).sets_in_conjuncts);
      },
      {{text, 6, "mean set to conjunct's end"}, {page, 6, "set to conjunct’s end"}}}},
  });
  return all;
}

const columns& scope_columns() {
  static const columns all = joined({
    name_columns({}),
    {described_name("scope"),
     {"count", unit::count, [](subject at) { return scopes(at).duration.count; },
      {{text, 1, "count"}, {page, 1, "count"}}},
     {"total_ns", unit::time, [](subject at) { return scopes(at).total; },
      {{text, 2, "total"}, {page, 2, "total"}}},
     {"own_ns", unit::time, [](subject at) { return figures(at).own_in_scope; },
      {{text, 3, "own work"}, {page, 3, "own work"}}},
     {"running_ns", unit::time, [](subject at) { return scopes(at).running; },
      {{text, 4, "running"}}},
     {"blocked_ns", unit::time, 
      [](subject at) { return scopes(at).total - std::min(scopes(at).running, scopes(at).total); },
      {{text, 5, "blocked"}, {page, 5, "blocked"}}},
     {"median_ns", unit::time, [](subject at) { return scope_quantile(at, 0.5); },
      {{text, 6, "median"}, {page, 6, "median"}}},
     {"p99_ns", unit::time, [](subject at) { return scope_quantile(at, 0.99); },
      {{text, 7, "99%"}, {page, 7, "99%"}}},
     {"longest_ns", unit::time, [](subject at) { return scopes(at).duration.most; },
      {{text, 8, "longest"}, {page, 8, "longest"}}},
     critical_column("critical_share", &site_figures::critical_in_scope,
                     {{text, 9, "critical"}, {page, 9, "critical path"}})},
  });
  return all;
}

const columns& lock_columns() {
  static const columns all = joined({
    name_columns({{text, 0, "site"}, {page, 0, "lock"}}),
    duration_columns("wait", [](subject at) -> auto& { return figures(at).lock_waits; },
                     {.count = {{text, 1, "waits"}, {page, 1, "waits"}},
                      .total = {{text, 2, "total"}, {page, 2, "total"}},
                      .mean = {{text, 3, "mean"}, {page, 3, "mean"}},
                      .most = {{text, 4, "longest"}, {page, 4, "longest"}}}),
  });
  return all;
}

const columns& hold_columns() {
  const auto shown = [](int position, std::string_view heading) {
    return std::vector<placement>{{text, position, heading}, {page, position, heading}};
  };
  static const columns all = joined({
    {{"lock", unit::count, [](subject at) { return at.lock - at.run->locks.data() + 1; }, shown(0, "lock")}},
    name_columns(shown(1, "held at")),
    {{"count", unit::count, [](subject at) { return at.holds->count; }, shown(2, "holds")},
     {"held_ns", unit::time, [](subject at) { return at.holds->held; }, shown(3, "held")},
     {"work_ns", unit::time, [](subject at) { return at.holds->work; }, shown(4, "on a CPU")},
     {"waiting_caused_ns", unit::time, [](subject at) { return at.holds->waiting_caused; },
      shown(5, "others wait")},
     {"waiters_at", unit::name, site_of_waiters, shown(6, "they wait at")},
     {"lock_waits", unit::count, [](subject at) { return at.lock->wait_count; }},
     {"lock_waited_ns", unit::time, [](subject at) { return at.lock->waited; }, shown(7, "lock's waits"),
      [](subject at) { return is_first_of_lock(at) ? brief_time(at.lock->waited) : ""; }},
     {"lock_functions", unit::name, [](subject at) { return top_functions(at.lock->samples, 2, 28); },
      shown(8, "all its holders run"),
      [](subject at) { return is_first_of_lock(at) ? top_functions(at.lock->samples, 2, 28) : ""; }}},
  });
  return all;
}

const columns& rank_columns() {
  static const columns all{
    {"rank", unit::name, [](subject at) { return at.rank->rank; }, everywhere(0, "rank")},
    {"useful_ns", unit::time, [](subject at) { return at.rank->useful; }, everywhere(1, "useful")},
    {"in_mpi_ns", unit::time, [](subject at) { return at.rank->in_mpi; }, everywhere(2, "in MPI")},
    {"for_others_ns", unit::time, [](subject at) { return at.rank->for_others; }, everywhere(3, "for other ranks")},
    {"in_transfer_ns", unit::time, [](subject at) { return at.rank->in_transfer; }, everywhere(4, "in transfer")},
  };
  return all;
}

const columns& thread_columns() {
  const auto time = [](std::string key, std::uint64_t thread_figures::* figure, int position,
                       std::string_view heading) {
    return column{std::move(key), unit::time, [=](subject at) { return at.threads->*figure; },
                  everywhere(position, heading)};
  };
  static const columns all{
    {"name", unit::name, [](subject at) { return at.threads->name; },
     everywhere(0, "name")},
    {"", unit::count, [](subject at) { return at.threads->count; },
     {{first_screen, 1, "count"}, {text, 1, "count"}}},
    {"pid", unit::name, [](subject at) { return at.threads->pid; }},
    {"tid", unit::name, [](subject at) { return at.threads->tid; }, {{page, 1, "id"}}},
    time("cpu_ns", &thread_figures::cpu, 2, "on a CPU"),
    time("kernel_ns", &thread_figures::in_kernel, 3, "in the kernel"),
    {"spinning_ns", unit::time, [](subject at) { return at.threads->spinning; },
     {{text, 4, "spinning"}, {page, 4, "spinning"}}},
    time("runnable_ns", &thread_figures::runnable, 5, "runnable"),
    time("blocked_ns", &thread_figures::blocked, 6, "blocked"),
    {"page_faults", unit::count, [](subject at) { return at.threads->page_faults; },
     {{text, 7, "page faults"}, {page, 7, "page faults"}}},
    {"critical_share", unit::share,
     [](subject at) { return known_ratio(at.threads->critical, at.run->critical ? at.run->critical->length : 0); },
     {{text, 8, "critical"}, {page, 8, "critical path"}}},
  };
  return all;
}

const columns& label_columns() {
  static const columns all{
    {"name", unit::name, [](subject at) { return at.threads->name; }, everywhere(0, "label")},
    {"count", unit::count, [](subject at) { return at.threads->count; }, everywhere(1, "threads")},
    {"running_ns", unit::time, [](subject at) { return at.threads->cpu; }, everywhere(2, "running")},
    {"runnable_ns", unit::time, [](subject at) { return at.threads->runnable; },
     everywhere(3, "runnable")},
    {"blocked_ns", unit::time, [](subject at) { return at.threads->blocked; },
     everywhere(4, "blocked")},
  };
  return all;
}

const columns& wait_columns() {
  const auto has_site = [](subject at) { return at.place->index != 0; };
  static const columns all = joined({
    {{"reason", unit::name, [](subject at) { return std::string(at.run->reason_of(*at.waits)); },
      everywhere(0, "reason")},
     {"site", unit::name,
      [=](subject at) { return has_site(at) ? cell(at.place->name.title) : cell(); },
      {{text, 1, "site"}, {page, 1, "site"}}},
     {"", unit::name,
      [=](subject at) { return has_site(at) ? cell(at.place->name.title.substr(0, 32)) : cell(); },
      {{first_screen, 1, "site"}}}},
    location_columns(),
    duration_columns("wait", [](subject at) -> auto& { return at.waits->wait; },
                     {.count = everywhere(2, "waits"),
                      .total = everywhere(3, "total"),
                      .mean = {{text, 4, "mean"}, {page, 4, "mean"}},
                      .most = {{text, 5, "longest"}, {page, 5, "longest"}}}),
    {{"idle_ns", unit::time, [](subject at) { return cell(at.waits->idle); }, everywhere(6, "idle")},
     {"caused_by", unit::name,
      [](subject at) {
        const auto cause = at.run->main_cause_of(*at.waits);
        return cause ? cell(cause->first) : cell();
      },
      everywhere(7, "caused by")},
     {"caused_share", unit::share,
      [](subject at) {
        const auto cause = at.run->main_cause_of(*at.waits);
        return cause ? cell(ratio(cause->second, at.waits->wait.total)) : cell();
      },
      {{text, 8, "for"}, {page, 8, "for"}}}},
  });
  return all;
}

const columns& engine_columns() {
  const auto budget = [] {
    columns by_state;
    for (std::size_t state = 0; state < state_keys.size(); ++state) {
      const auto time = [=](subject at) { return at.engine->budget.times[state]; };
      const auto share = [=](subject at) {
        const std::uint64_t whole = at.run->elapsed() * (at.engine_number ? 1 : at.run->engines());
        return whole != 0 ? percentage(ratio(time(at), whole)) : "-";
      };
      const std::string_view heading = state_keys[state] == "gc" ? "GC" : state_keys[state];
      by_state.push_back(
          {std::string(state_keys[state]) + "_ns", unit::time, time, {{text, 1, heading}}, share});
    }
    return by_state;
  };
  static const columns all = joined({
    {{"engine", unit::count, [](subject at) { return at.engine_number; }, {{text, 0, "engine"}},
      [](subject at) { return at.engine_number ? std::to_string(*at.engine_number) : "all"; }}},
    budget(),
    {{"runs", unit::count, [](subject at) { return at.engine->runs; }, {{text, 2, "runs"}}},
     {"steals", unit::count, [](subject at) { return at.engine->steals; }, {{text, 3, "steals"}}},
     {"searches", unit::count, [](subject at) { return at.engine->searches; },
      {{text, 4, "searches"}}},
     {"successful_searches", unit::count,
      [](subject at) { return at.engine->successful_searches; }},
     {"", unit::share,
      [](subject at) { return known_ratio(at.engine->successful_searches, at.engine->searches); },
      {{text, 5, "found work"}}}},
  });
  return all;
}

// clang-format on

columns duration_columns(const std::string& key, const std::function<const moments&(subject)>& of,
                         const duration_placements& shown) {
  const auto if_any = [of](auto figure) {
    return
        [=](subject at) { return of(at).count != 0 ? cell(std::invoke(figure, of(at))) : cell(); };
  };
  return {{key + ".count", unit::count, [of](subject at) { return of(at).count; }, shown.count},
          {key + ".total_ns", unit::time, [of](subject at) { return of(at).total; }, shown.total},
          {key + ".least_ns", unit::time, if_any(&moments::least), shown.least},
          {key + ".mean_ns", unit::time, if_any(&moments::mean), shown.mean},
          {key + ".most_ns", unit::time, if_any(&moments::most), shown.most},
          {key + ".deviation_ns", unit::time, if_any(&moments::deviation), shown.deviation}};
}

std::vector<table_row> rows_of(const run_figures& run, const std::vector<const site*>& sites) {
  std::vector<table_row> rows;
  rows.reserve(sites.size());
  for (const site* each : sites) rows.push_back({&run, each, nullptr, std::nullopt});
  return rows;
}

std::vector<table_row> engine_rows(const run_figures& run) {
  std::vector<table_row> rows;
  rows.reserve(run.engines());
  for (std::size_t number = 0; number < run.engines(); ++number)
    rows.push_back({&run, nullptr, &run.use.engines[number], number});
  return rows;
}

std::vector<table_row> thread_rows(const run_figures& run,
                                   const std::vector<thread_figures>& threads) {
  std::vector<table_row> rows;
  rows.reserve(threads.size());
  for (const thread_figures& each : threads) rows.push_back({.run = &run, .threads = &each});
  return rows;
}

std::vector<table_row> rank_rows(const run_figures& run) {
  std::vector<table_row> rows;
  rows.reserve(run.job.ranks.size());
  for (const rank_figures& each : run.job.ranks) rows.push_back({.run = &run, .rank = &each});
  std::ranges::stable_sort(rows, std::greater{},
                           [](const table_row& each) { return each.rank->useful; });
  return rows;
}

std::vector<table_row> wait_rows(const run_figures& run) {
  std::vector<table_row> rows;
  rows.reserve(run.waits.rows.size());
  for (const wait_figures& each : run.waits.rows)
    rows.push_back({.run = &run, .place = each.place, .waits = &each});
  return rows;
}

std::vector<table_row> hold_rows(const run_figures& run) {
  std::vector<table_row> rows;
  for (const lock_figures& lock : run.locks)
    for (const hold_figures& each : lock.holds)
      rows.push_back({.run = &run, .place = each.place, .lock = &lock, .holds = &each});
  return rows;
}

std::string critical_share(const run_figures& run, std::uint64_t time) {
  return run.span ? percentage(ratio(time, *run.span)) : "?";
}

} // namespace tscope::eventlog
