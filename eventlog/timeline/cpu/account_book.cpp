#include "timeline/cpu/account_book.hpp"

#include <bit>

namespace tscope::eventlog {
namespace {

template <literal Name, literal Field> double figure_in(const event& each) {
  return static_cast<double>(get<Name, Field>(each));
}

unsigned plausible_count(std::uint32_t cpus) {
  return std::clamp(cpus, 1U, 1U << 16U);
}

double usable_of(unsigned count, double quota_thousandths) {
  return quota_thousandths != 0 ? std::min<double>(quota_thousandths / 1000, count) : count;
}

/// The differences add up in any order, and over a merged log's processes.
void revise_cpus(cpu_facts& cpus, const event& each) {
  const unsigned before = plausible_count(get<"cpus_revised", "before">(each));
  const unsigned count = plausible_count(get<"cpus_revised", "count">(each));
  const double quota = figure_in<"cpus_revised", "quota_thousandths">(each);
  cpus.count += count - before;
  cpus.usable += usable_of(count, quota) - usable_of(before, quota);
}

void add_cpus(cpu_facts& cpus, const event& each) {
  const unsigned count = plausible_count(get<"cpus", "count">(each));
  ++cpus.processes;
  cpus.count += count;
  cpus.usable += usable_of(count, figure_in<"cpus", "quota_thousandths">(each));
  cpus.tick = std::max(cpus.tick, figure_in<"cpus", "tick_ns">(each));
  cpus.has_switches = cpus.has_switches && get<"cpus", "has_switches">(each) != 0;
  cpus.is_recorded = cpus.is_recorded && get<"cpus", "is_recorded">(each) != 0;
}

unsigned count_distinct(const std::map<std::uint64_t, cpus_of_process>& sets) {
  std::map<std::uint64_t, std::vector<std::uint8_t>> by_machine;
  unsigned count = 0;
  for (const auto& [process, its] : sets) {
    std::vector<std::uint8_t>& seen = by_machine[its.machine];
    seen.resize(std::max(its.cpus.size(), seen.size()));
    for (std::size_t index = 0; index < its.cpus.size(); ++index) {
      const auto fresh =
          static_cast<std::uint8_t>(static_cast<std::uint8_t>(its.cpus[index]) & ~seen[index]);
      count += static_cast<unsigned>(std::popcount(fresh));
      seen[index] |= fresh;
    }
  }
  return count;
}

} // namespace

void account_book::add(const event& each) {
  switch (each.kind) {
  case id_of("cpus"): add_cpus(cpus, each); break;
  case id_of("cpus_revised"): revise_cpus(cpus, each); break;
  case id_of("cpu_set"):
    if (cpu_sets.size() == no_engine) break;
    if (cpus_of_process& its = cpu_sets[get<"cpu_set", "pid">(each)]; each.time >= its.time)
      its = {each.time, get<"cpu_set", "machine">(each),
             std::string(value_of<"cpu_set", "cpus">(each).bytes.substr(0, 1024))};
    break;
  case id_of("switches_lost"): cpus.switches_lost += get<"switches_lost", "count">(each); break;
  case id_of("children_cpu"):
    cpus.of_children += whole_number(figure_in<"children_cpu", "cpu_ns">(each));
    break;
  case id_of("binding"):
    if (bindings.size() < most_threads)
      bindings[get<"binding", "tid">(each)] = {get<"binding", "first_cpu">(each),
                                               get<"binding", "cpus">(each),
                                               get<"binding", "available">(each)};
    break;
  case id_of("thread_account"): add_thread(each); break;
  case id_of("process_account"):
    cpus.is_server = cpus.is_server || get<"process_account", "is_server">(each) != 0;
    if (budget_.is_spent()) break;
    processes[get<"process_account", "pid">(each)].points.push_back(
        {.time = static_cast<double>(each.time),
         .cpu = figure_in<"process_account", "cpu_ns">(each),
         .tracer = figure_in<"process_account", "tracer_ns">(each),
         .idle = figure_in<"process_account", "idle_ns">(each),
         .throttled = figure_in<"process_account", "throttled_ns">(each),
         .stolen = figure_in<"process_account", "stolen_ns">(each)});
    count_reading();
    break;
  default: break;
  }
}

void account_book::add_thread(const event& account) {
  constexpr std::size_t longest_name = 64;
  const std::uint64_t id = get<"thread_account", "tid">(account);
  if (budget_.is_spent() || (threads.size() >= most_threads && !threads.contains(id))) {
    lacks_threads = true;
    return;
  }
  const auto state = static_cast<account_state>(get<"thread_account", "state">(account));
  const auto time = static_cast<double>(account.time);
  thread_book& thread = threads[id];
  // The first and last readings of each thread stay.
  if (state == account_state::ended || thread.totals.points.empty()) budget_.allow(1);
  thread.latest.process = get<"thread_account", "pid">(account);
  const std::string_view name = value_of<"thread_account", "name">(account).bytes;
  if (time >= thread.named_at && !name.empty()) {
    thread.latest.name = name.substr(0, longest_name);
    thread.named_at = time;
  }
  if (state == account_state::ended && !name.empty())
    thread.ended[time] = {thread.latest.process, std::string(name.substr(0, longest_name))};
  thread.totals.points.push_back(
      {.time = time,
       .cpu = figure_in<"thread_account", "cpu_ns">(account),
       .in_kernel = figure_in<"thread_account", "kernel_ns">(account),
       .runnable = figure_in<"thread_account", "runnable_ns">(account),
       .page_faults = figure_in<"thread_account", "page_faults">(account),
       .blocks = figure_in<"thread_account", "blocks">(account),
       .preemptions = figure_in<"thread_account", "preemptions">(account),
       .is_behind = state == account_state::behind ? 1.0 : 0.0,
       .is_kept = state == account_state::ended ? 1.0 : 0.0});
  count_reading();
}

void account_book::count_reading() {
  budget_.count_one([this](double spacing) {
    finish();
    std::size_t dropped = 0;
    for (auto& [id, thread] : threads) dropped += thread.totals.thin(spacing);
    for (auto& [id, totals] : processes) dropped += totals.thin(spacing);
    return dropped;
  });
}

const curve<process_totals>* account_book::readings_for(std::uint64_t process) const {
  const auto found =
      cpus.has_commands ? processes.lower_bound(process >> 32U << 32U) : processes.find(process);
  return found != processes.end() && is_of_same_log(found->first, process) ? &found->second
                                                                           : nullptr;
}

void account_book::settle_cpus() {
  cpus.are_distinct = cpus.processes > 1 && cpu_sets.size() == cpus.processes;
  if (cpus.are_distinct) cpus.count = count_distinct(cpu_sets);
  // Revisions that have lost their start, or are damaged.
  if (cpus.count - 1 >= cpus.processes << 16U) cpus.count = cpus.processes;
  if (cpus.usable <= 0 || cpus.usable > cpus.count) cpus.usable = cpus.count;
}

void account_book::finish() {
  for (auto& [id, thread] : threads) thread.totals.sort();
  for (auto& [id, totals] : processes) totals.sort();
}

} // namespace tscope::eventlog
