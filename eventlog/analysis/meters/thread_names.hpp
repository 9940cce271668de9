#pragma once

#include "timeline/cpu/cpu_meter.hpp"
#include "timeline/graph/thread_table.hpp"

namespace tscope::eventlog {

/// With a star for each number.
inline std::string pattern_of(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !pattern.ends_with('*')) pattern += is_digit ? '*' : letter;
  }
  return pattern;
}

/// That of like threads: in a tree their program, which a server may follow with a colon, and
/// otherwise the pattern of their names.
inline std::string kind_of(std::string_view name, bool has_commands) {
  return has_commands ? std::string(name.substr(0, std::min(name.find(' '), name.find(": "))))
                      : pattern_of(name);
}

/// What marks a process's first thread, whose name the others inherit.
inline std::string role_of(const thread_figures& thread, bool has_commands) {
  return thread.pid == thread.tid && !has_commands ? " (main)" : "";
}

/// The kernel gives an id out again, so a thread's account is the first to end after its start.
inline void find_accounts(std::vector<named_thread>& threads,
                          const std::vector<thread_figures>& accounts) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> by_end;
  for (std::size_t index = 0; index < accounts.size(); ++index)
    by_end.try_emplace({accounts[index].id, accounts[index].until}, index);
  for (named_thread& each : threads)
    if (const auto found = by_end.lower_bound({each.id, each.since});
        found != by_end.end() && found->first.first == each.id)
      each.account = found->second;
}

/// Gives threads the names in their accounts, if given, and makes those that are alike differ.
inline void name_threads(std::vector<named_thread>& threads, const cpu_figures* kernel) {
  const bool has_commands = kernel != nullptr && kernel->has_commands;
  std::map<std::string, unsigned> uses;
  for (named_thread& each : threads) {
    const bool has_account = kernel != nullptr && each.account;
    if (has_account) {
      const thread_figures& account = kernel->threads[*each.account];
      each.pid = account.pid;
      each.name = account.name + role_of(account, has_commands);
    }
    each.kind = kind_of(each.name, has_commands && has_account);
    ++uses[each.name];
  }
  std::map<std::string, unsigned> of_kind;
  for (const named_thread& each : threads) ++of_kind[each.kind];
  for (named_thread& each : threads) {
    if (uses[each.name] == of_kind[each.kind] && !has_commands) each.kind = each.name;
    if (uses[each.name] > 1 && each.id != 0) each.name += " (" + std::to_string(each.tid()) + ")";
  }
}

/// A virtual machine has many threads of its own, whose names say little. They go by what they do.
inline void group_threads_of_runtime(std::vector<named_thread>& threads,
                                     const std::set<std::uint32_t>& idle, cpu_figures* kernel) {
  for (std::uint32_t index = 0; index < threads.size(); ++index) {
    named_thread& each = threads[index];
    if (each.runs_own_code) continue;
    std::string_view group = idle.contains(index) ? "idle" : "";
    for (const std::string_view service : {collector_name, compiler_name})
      if (const auto its = each.samples.find(std::string(service));
          its != each.samples.end() &&
          ratio(its->second, count_of(each.samples)) >= threshold::most)
        group = service.substr(1, service.size() - 2);
    if (group.empty() || kernel == nullptr || !each.account || each.pid == each.tid()) continue;
    thread_figures& account = kernel->threads[*each.account];
    if (group != "idle" || account.is_helper) each.kind = account.group = group;
  }
}

} // namespace tscope::eventlog
