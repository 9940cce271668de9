#include "viewer/examples.hpp"

#include "analysis/meters/label_meter.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

/// The meters keep the longest of what has no slice of its own.
void add_stretches(const run_summary& run, examples_by_lead& all) {
  for (const site& each : *run.sites) {
    if (const time_window longest = each.figures.conjunctions.longest.window; longest.to != 0)
      if (worst_examples& its = all[lead_to("site", each.name.title)]; its.all().empty())
        its.offer({longest});
    if (const time_window longest = each.figures.futures.longest_wait.window; longest.to != 0)
      all[lead_to("future", each.name.title)].offer({longest});
  }
  for (const serial_stretch& each : run.serial)
    all[lead_to("site", site_table::serial_name)].offer({each.longest.window});
}

/// A lock's finding leads to its waits, from which the holder is one step on.
void add_findings(const run_summary& run, examples_by_lead& all) {
  for (std::size_t index = 0; index < run.ranked_findings.size(); ++index) {
    const finding& found = run.ranked_findings[index];
    worst_examples& its = all[lead_to("finding", std::to_string(index + 1))];
    const auto take = [&](std::string_view kind, std::string_view name) {
      if (const auto known = all.find(lead_to(kind, name)); known != all.end() && its.all().empty())
        its.add(known->second);
    };
    if (found.place != nullptr && found.place->count() == 0 && found.kind != "serial")
      for (const std::string_view kind : {"caused", "waits"}) take(kind, found.place->name.title);
    if (found.kind == "gc") take("gc", "");
    if (found.kind == "shared_line") take("function", contended_line);
    if (its.all().empty()) its.offer({found.example});
  }
}

} // namespace

void worst_examples::keep(const example& one) {
  constexpr std::size_t most = 8;
  // Every engine has its own slice of a pause.
  const auto twin = std::ranges::find_if(all_, [&](const example& each) {
    return each.engine == one.engine && each.depth == one.depth &&
           each.during.from < one.during.to && one.during.from < each.during.to;
  });
  if (twin != all_.end() && twin->length() >= one.length()) return;
  if (twin != all_.end()) all_.erase(twin);
  all_.insert(std::ranges::upper_bound(all_, one.length(), std::greater{}, &example::length), one);
  if (all_.size() > most) all_.pop_back();
  if (all_.size() == most) shortest_ = all_.back().length();
}

std::string lead_to(std::string_view kind, std::string_view name) {
  return fmt::format("{}:{}", kind, name);
}

std::string lead_to_waits(stop_reason why, const site& place) {
  return fmt::format("wait:{}.{}:{}", static_cast<unsigned>(why.status),
                     static_cast<unsigned>(why.detail), place.name.title);
}

std::string lead_to_holds(std::uint32_t lock, const site& place) {
  return fmt::format("holds:{}:{}", lock, place.name.title);
}

std::string lead_to_account(const thread_figures& account, bool is_sum) {
  return is_sum ? lead_to("accounts", account.name)
                : fmt::format("account:{}:{}", account.id, account.until);
}

std::vector<example_finder::tenancy>& example_finder::tenancies_of(std::uint16_t engine) {
  if (engine >= by_engine_.size()) by_engine_.resize(engine + 1U, {tenancy{}});
  return by_engine_[engine];
}

void example_finder::add(const event& each) {
  if (each.kind == id_of("thread_create") && each.engine != no_engine)
    tenancies_of(each.engine).push_back({each.time});
  if (each.kind == id_of("context_for_sparks"))
    if (const std::size_t context = get<"context_for_sparks", "context">(each);
        context < most_contexts)
      for_sparks_[context] = true;
}

void example_finder::on_slice(const timeline::slice& ended) {
  if (ended.depth != 0) {
    add_stretch(ended);
    return;
  }
  if (ended.doing == timeline::activity::gc) collections_.offer({{ended.from, ended.to}});
  if (ended.doing != timeline::activity::working) return;
  if (ended.engine >= stretches_.size()) stretches_.resize(ended.engine + 1U);
  timeline::slice& stretch = stretches_[ended.engine];
  if (ended.why.is_preemption() && ended.context == stretch.context && ended.site == stretch.site)
    stretch.to = ended.to;
  else
    stretch = ended;
  add_stretch(stretch);
}

/// A longer one replaces what it overlaps.
void example_finder::add_stretch(const timeline::slice& stretch) {
  const example one{{stretch.from, stretch.to}, stretch.engine, stretch.depth};
  if (stretch.site != 0 &&
      (by_site_id_.size() < site_table::most_sites || by_site_id_.contains(stretch.site)))
    by_site_id_[stretch.site].offer(one);
  // A scope with no site is the whole life of a command.
  if (stretch.depth != 0 && stretch.site != 0) return;
  std::ranges::upper_bound(tenancies_of(stretch.engine), stretch.from, {}, &tenancy::since)[-1]
      .work.offer(one);
  if (stretch.context >= most_contexts) return;
  if (stretch.context >= by_context_.size()) by_context_.resize(stretch.context + 1);
  by_context_[stretch.context].offer(one);
}

example_finder::of_site& example_finder::at(const site& place) {
  if (place.index >= by_site_index_.size()) by_site_index_.resize(place.index + 1);
  return by_site_index_[place.index];
}

void example_finder::on_wait(const counted_wait& wait) {
  if (!wait.from || wait.of == nullptr) return;
  const example one{{*wait.from, *wait.from + wait.duration}, wait.of->engine};
  at(*wait.place).waits[{wait.why.status, wait.why.detail}].offer(one);
  if (wait.cause != nullptr && wait.cause->hold != nullptr)
    at(*wait.cause->hold).waits_caused.offer(one);
}

void example_finder::on_hold(const counted_hold& hold) {
  if (hold.from)
    at(*hold.place)
        .holds[hold.of->slot]
        .offer({{*hold.from, *hold.from + hold.duration}, hold.by->engine});
}

std::string example_finder::label_of(const named_thread& thread) const {
  if (thread.name != fmt::format("thread {}", thread.context)) return pattern_of(thread.name);
  return std::string(for_sparks_[thread.context] ? label_for_sparks : no_label);
}

void example_finder::add_threads(const run_summary& run, examples_by_lead& all) const {
  for (const named_thread& each : run.threads) {
    const worst_examples* work = nullptr;
    if (each.context != 0)
      work = each.context < by_context_.size() ? &by_context_[each.context] : nullptr;
    else if (each.engine < by_engine_.size())
      work = &std::ranges::upper_bound(by_engine_[each.engine], each.since, {}, &tenancy::since)[-1]
                  .work;
    if (work == nullptr) continue;
    if (each.context != 0) all[lead_to("thread", label_of(each))].add(*work);
    for (const std::string& name : std::set{each.name, each.kind})
      all[lead_to("thread", name)].add(*work);
    if (!each.account) continue;
    for (const bool is_sum : {false, true})
      all[lead_to_account(run.kernel->threads[*each.account], is_sum)].add(*work);
  }
}

examples_by_lead example_finder::finish(const run_summary& run, site_table& sites,
                                        examples_by_lead all) const {
  all[lead_to("gc", "")] = collections_;
  for (const auto& [id, its] : by_site_id_)
    all[lead_to("site", sites.by_id(id).name.title)].add(its);
  for (std::size_t index = 0; index < by_site_index_.size(); ++index) {
    const site& place = (*run.sites)[index];
    const of_site& its = by_site_index_[index];
    for (const auto& [reason, waits] : its.waits) {
      const stop_reason why{reason.first, reason.second};
      all[lead_to_waits(why, place)].add(waits);
      all[lead_to("waits", place.name.title)].add(waits);
      if (why.is_for_outside_world() || why.status == stop_status::sleep)
        all[lead_to("outside", "")].add(waits);
    }
    for (const auto& [lock, holds] : its.holds) {
      all[lead_to_holds(lock, place)] = holds;
      all[lead_to("lock", place.name.title)].add(holds);
    }
    all[lead_to("caused", place.name.title)].add(its.waits_caused);
  }
  add_threads(run, all);
  add_stretches(run, all);
  add_findings(run, all);
  return all;
}

void write_examples(json_writer& json, const examples_by_lead& all, std::uint64_t origin) {
  constexpr std::size_t most_leads = 8000;
  std::vector<const examples_by_lead::value_type*> kept;
  for (const auto& each : all)
    if (!each.second.all().empty()) kept.push_back(&each);
  std::ranges::stable_sort(kept, std::greater{}, [](const auto* each) {
    return std::pair(each->first.starts_with("finding:"), each->second.all().front().length());
  });
  kept.resize(std::min(kept.size(), most_leads));
  json.object([&] {
    for (const auto* each : kept)
      json.key(each->first).list(each->second.all(), [&](const example& one) {
        const std::uint64_t from = std::max(one.during.from, origin);
        json.value(from - origin).value(std::max(one.during.to, from + 1) - from);
        json.value(one.engine).value(unsigned{one.depth});
      });
  });
}

} // namespace tscope::viewer
