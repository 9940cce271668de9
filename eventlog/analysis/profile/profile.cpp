#include "analysis/profile/profile.hpp"

#include "text/source_place.hpp"

#include <utility>

namespace tscope::eventlog {

void profile_builder::note(const event& each) {
  constexpr std::size_t max_named_sites = 100'000;
  switch (each.kind) {
  case id_of("cost_centre"): log_->centres.define(each); break;
  case id_of("time_profile_begin"):
    log_->interval = std::max<std::uint64_t>(get<"time_profile_begin", "interval_ns">(each), 1);
    break;
  case id_of("time_sample"):
  case id_of("counter"): log_->has_anything = true; break;
  case id_of("site"):
    if (log_->sites.size() < max_named_sites)
      log_->sites[get<"site", "id">(each)] = {std::string(value_of<"site", "label">(each).bytes),
                                              std::string(value_of<"site", "function">(each).bytes),
                                              std::string(value_of<"site", "file">(each).bytes),
                                              get<"site", "line">(each)};
    break;
  default: break;
  }
}

void profile_builder::add(const event& each) {
  if (each.engine != no_engine && each.engine >= log_->engines) log_->engines = each.engine + 1;
  switch (each.kind) {
  case id_of("time_sample"): add_sample(each); break;
  case id_of("counter"): add_count(each); break;
  default:
    if (!log_->marks.add(each)) log_->state.apply(each, *this);
  }
}

void profile_builder::add_count(const event& counter) {
  const std::uint32_t site = get<"counter", "site">(counter);
  const std::uint64_t total = get<"counter", "total">(counter);
  const std::uint64_t before = std::exchange(log_->counter_totals[site], total);
  const std::string* name = log_->state.strings().find(site);
  result_.counters[name != nullptr ? *name : "?"] +=
      log_->window.has(counter.time) ? total - before : 0;
}

bool profile_builder::is_alone(std::uint16_t engine) const {
  for (std::uint16_t other = 0; other < log_->engines; ++other) {
    const auto& state = log_->state.engine(other);
    if (other != engine && (state.in_gc || state.unstopped)) return false;
  }
  return true;
}

void profile_builder::add_sample(const event& sample) {
  ++result_.samples_seen;
  const std::uint32_t number = log_->samples_seen++;
  if (log_->kept && !std::ranges::binary_search(*log_->kept, number)) return;
  const auto engine = static_cast<std::uint16_t>(get<"time_sample", "on">(sample));
  if (!log_->window.has(sample.time) || !wanted_.engines.has(engine) ||
      !wanted_.contexts.has(log_->state.engine(engine).unstopped.value_or(0)) ||
      (wanted_.only_serial && !is_alone(engine)))
    return;

  sampled_state state;
  state.is_in_gc = log_->state.engine(engine).in_gc;
  state.is_contended = is_access(log_->marks.of(sample).use);
  if (is_spinning(log_->marks.of(sample).use) || log_->spinning.contains(engine))
    state.frames.push_back(frame_for({"<spinning>", "", "", 0}));
  for_each_centre(sample, [&](std::uint32_t id) {
    const cost_centre& centre = log_->centres.at(id);
    const auto known = log_->frames.find(id);
    state.frames.push_back(known != log_->frames.end()
                               ? known->second
                               : log_->frames[id] = frame_for(centre, log_->centres.is_own(id)));
    state.is_in_gc = state.is_in_gc || centre.label == collector_name ||
                     (centre.label == "GC" && centre.module == "GC");
  });
  // GHC leaves out the root of every stack.
  if (state.frames.empty()) state.frames.push_back(frame_for({"MAIN", "MAIN", "", 0}));
  for (const logged_scope& scope : log_->state.scopes().on_engine(engine))
    state.scopes.push_back(scope_for(scope.site));

  const weight one{1, log_->interval};
  result_.total += one;
  if (state.is_in_gc) result_.in_gc += one;
  auto& [kept, sum] = *result_.states.try_emplace(std::move(state)).first;
  sum += one;
  if (watcher_) watcher_(sample.time, engine, log_->state.running_on(engine), kept);
}

stack_frame profile_builder::frame_for(const cost_centre& centre, bool is_own) {
  const bool is_split = wanted_.split && wanted_.split->is_found_in(centre.label);
  std::string name = is_split ? centre.label : without_template_arguments(centre.label);
  const std::string home(centre.file.empty() ? centre.module : file_name_of(centre.file));
  const auto [entry, is_new] =
      function_numbers_.try_emplace({name, home}, result_.functions.size());
  if (is_new) result_.functions.push_back({std::move(name), centre.module, centre.file, is_own});
  return {entry->second, centre.line};
}

std::uint32_t profile_builder::scope_for(std::uint32_t site) {
  if (const std::string* name = log_->state.strings().find(site);
      name != nullptr && is_marked_site(site))
    log_->sites[site].name = *name;
  const auto [entry, is_new] = scope_numbers_.try_emplace(log_->sites[site], result_.scopes.size());
  if (is_new) result_.scopes.push_back(entry->first);
  return entry->second;
}

} // namespace tscope::eventlog
