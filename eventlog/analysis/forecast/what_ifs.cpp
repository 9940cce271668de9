// What the name in a what-if stands for. The first kind that has work by that name gets it.
#include "analysis/forecast/parts.hpp"

#include <fmt/format.h>

#include <ranges>

namespace tscope::eventlog {
namespace {

using indices = std::vector<std::uint32_t>;

indices sites_called(const run_figures& run, const std::string& name) {
  indices found;
  for (const site& each : *run.sites)
    if (each.name.is_called(name)) found.push_back(each.index);
  return found;
}

indices locks_called(const run_figures& run, const std::string& name) {
  indices found;
  for (const lock_figures& each : run.locks)
    if (std::ranges::any_of(each.holds, [&](const hold_figures& holds) {
          return holds.place->index != 0 && holds.place->name.is_called(name);
        }))
      found.push_back(each.index);
  return found;
}

/// Without the mark of the main thread, or the number that tells it from others of its name.
bool is_name_of(const named_thread& thread, const std::string& name) {
  return thread.name == name || thread.kind == name || thread.name.starts_with(name + " (");
}

indices threads_called(const run_figures& run, const std::string& name) {
  indices found;
  for (std::uint32_t index = 0; index < run.threads.size(); ++index)
    if (index != thread_table::nobody && is_name_of(run.threads[index], name))
      found.push_back(index);
  return found;
}

/// A name that is whole wins. Otherwise it has to be the end of only one function's.
indices functions_called(const run_figures& run, const std::string& name) {
  constexpr std::size_t most_candidates = 10;
  const std::string wanted = without_signature(without_template_arguments(name));
  const auto& functions = run.steps.samples.functions();
  std::map<std::string, indices> candidates;
  for (std::uint32_t index = 0; index < functions.size(); ++index) {
    if (functions[index].name == name) return {index};
    if (const std::string plain = without_signature(functions[index].name);
        ends_with_name(plain, wanted))
      candidates[plain].push_back(index);
  }
  if (const auto whole = candidates.find(wanted); whole != candidates.end()) return whole->second;
  if (candidates.size() <= 1) return candidates.empty() ? indices() : candidates.begin()->second;
  std::string list;
  for (const auto& [plain, same] : candidates | std::views::take(most_candidates))
    list += (list.empty() ? "" : ", ") + plain;
  throw std::invalid_argument(fmt::format(
      "--what-if: \"{}\" could be {} functions; choose from {}{}", name, candidates.size(), list,
      candidates.size() > most_candidates ? " and others" : ""));
}

/// A program's threads often have its name too, and are what that means.
indices module_called(const run_figures& run, const std::string& name) {
  return functions_called(run, "[" + name + "]");
}

struct name_kind {
  std::string_view word;
  indices (*find)(const run_figures&, const std::string&);
  std::map<std::uint32_t, double> replay::faster_work::* factors;
};

constexpr auto name_kinds = std::to_array<name_kind>({
    {"site", sites_called, &replay::faster_work::sites},
    {"lock", locks_called, &replay::faster_work::locks},
    {"function", functions_called, &replay::faster_work::functions},
    {"thread", threads_called, &replay::faster_work::threads},
    {"function", module_called, &replay::faster_work::functions},
});

double total_work(const run_figures& run, const replay::faster_work& faster) {
  double work = 0;
  for (const replay::amounts& each : replay::amounts_with(run.steps, faster)) work += each.work;
  return work;
}

std::uint64_t work_of(const run_figures& run, const name_kind& kind, const indices& named) {
  if (kind.word == "site") {
    std::uint64_t work = 0;
    for (const std::uint32_t index : named)
      work += (*run.sites)[index].figures.own_work + (*run.sites)[index].figures.own_in_scope;
    return work;
  }
  replay::faster_work without;
  for (const std::uint32_t index : named) (without.*kind.factors)[index] = 0;
  return whole_number(std::max(total_work(run, {}) - total_work(run, without), 0.0));
}

void resolve(const run_figures& run, what_if& asked, replay::faster_work& faster) {
  for (const name_kind& kind : name_kinds) {
    const indices named = kind.find(run, asked.name);
    if (named.empty()) continue;
    asked.work = work_of(run, kind, named);
    if (asked.kind.empty() || asked.work != 0) asked.kind = kind.word;
    // A holder may only sleep.
    if (asked.work == 0 && kind.word != "lock") continue;
    asked.kind = kind.word;
    for (const std::uint32_t index : named)
      (faster.*kind.factors).try_emplace(index, 1).first->second /= asked.speedup;
    return;
  }
  if (asked.kind.empty())
    throw std::invalid_argument(
        "--what-if: the log has no site or scope \"" + asked.name + "\", nor such a thread" +
        (run.has_samples ? " or function; --sites, --scopes, --threads and ts-prof list them"
                         : "; --sites, --scopes and --threads list them. A function needs samples, "
                           "which this log lacks"));
}

} // namespace

replay::faster_work resolve_what_ifs(const run_figures& run, std::vector<what_if>& what_ifs) {
  replay::faster_work faster;
  for (what_if& each : what_ifs) resolve(run, each, faster);
  return faster;
}

} // namespace tscope::eventlog
