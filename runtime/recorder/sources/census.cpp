#include "recorder/sources/census.hpp"

#include "kernel/words.hpp"
#include "recorder/sources/command_name.hpp"
#include "recorder/sources/wait_channel.hpp"
#include "trace/shared/shared_state.hpp"

#include <sys/stat.h>

namespace tscope::recorder {
namespace {

using proc_path = fixed_text<64>;
using trace::tracer;

pid_t parent_of(pid_t process) {
  std::array<char, 128> text{};
  const std::string_view line =
      input_file((proc_path() << "/proc/" << process << "/stat").c_str()).read(text);
  return static_cast<pid_t>(
      kernel::number_in(kernel::word_at(line.substr(line.rfind(')') + 1), 2)));
}

/// A link's own permissions are those with which its file was opened.
std::vector<pipe_end> pipes_in(const proc_path& folder) {
  constexpr unsigned most_descriptors = 256;
  std::vector<pipe_end> ends;
  kernel::numbered_entries descriptors(folder.c_str());
  for (unsigned count = 0; count < most_descriptors; ++count) {
    const std::optional<int> number = descriptors.next();
    if (!number) break;
    const proc_path name = proc_path() << *number;
    // Not stat, which a file on a dead server would hang.
    std::array<char, 32> target{};
    constexpr std::string_view of_pipe = "pipe:[";
    struct stat link{};
    if (readlinkat(descriptors.folder(), name.c_str(), target.data(), target.size() - 1) > 0 &&
        std::string_view(target.data()).starts_with(of_pipe) &&
        fstatat(descriptors.folder(), name.c_str(), &link, AT_SYMLINK_NOFOLLOW) == 0)
      ends.push_back({kernel::number_in(&target[of_pipe.size()]), (link.st_mode & S_IWUSR) != 0});
  }
  return ends;
}

} // namespace

census::census(pid_t root, bool has_descendants, pid_t adopter)
    : cpus(root), has_descendants_(has_descendants), adopter_(adopter),
      is_root_unstarted_(adopter != 0), processes_{{root, {}}} {}

fixed_text<64> census::path_in(pid_t process, std::string_view rest) const {
  return kernel::folder_of(process, depth_) << rest;
}

std::vector<pid_t> census::processes() const {
  std::vector<pid_t> all;
  all.reserve(processes_.size());
  for (const auto& [id, its] : processes_) all.push_back(id);
  return all;
}

std::uint64_t census::cpu_time_since_round() const {
  std::uint64_t sum = 0;
  for (const auto& [id, its] : processes_)
    if (its.cpu_time != 0)
      sum += std::max(kernel::cpu_time_of(id).value_or(0), its.cpu_time) - its.cpu_time;
  return sum;
}

void census::learn_from(const fact& other, bool are_all_followed) {
  const bool is_of_process = other.process == other.thread;
  if (const auto* start = std::get_if<began>(&other.what)) {
    if (is_of_process) processes_.try_emplace(other.process, member{start->creators_process});
    // Nothing else will tell of its end.
    if (const auto known = processes_.find(other.process);
        known != processes_.end() && !are_all_followed)
      known->second.threads.try_emplace(other.thread);
  }
  const auto known = is_of_process ? processes_.find(other.process) : processes_.end();
  if (known == processes_.end() || !are_all_followed) return;
  member& its = known->second;
  // Another thread may have called exec. Each CPU has its own records, so they come in any order.
  if (std::holds_alternative<renamed>(other.what))
    its.renamed_at = std::max(other.time, its.renamed_at);
  if (std::holds_alternative<ended>(other.what))
    its.records_ended_at = std::max(other.time, its.records_ended_at);
}

/// Few kernels list a process's children, so each new pid is asked for its parent.
void census::look_for_processes() {
  if (!has_descendants_ || depth_ != 0) return;
  std::unordered_set<pid_t> now_listed;
  std::multimap<pid_t, pid_t> by_parent;
  for (kernel::numbered_entries all("/proc"); const auto id = all.next();) {
    now_listed.insert(*id);
    if (!listed_.contains(*id) && !processes_.contains(*id) && *id != getpid())
      by_parent.emplace(parent_of(*id), *id);
  }
  const bool is_first_look = std::exchange(listed_, std::move(now_listed)).empty();
  std::vector<pid_t> parents = processes();
  // At first, the adopter has only the root and its own helpers.
  if (adopter_ != 0 && !is_first_look) parents.push_back(adopter_);
  while (!parents.empty()) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (auto child = by_parent.find(parent); child != by_parent.end();
         child = by_parent.find(parent)) {
      processes_.try_emplace(child->second, member{parent});
      parents.push_back(child->second);
      by_parent.erase(child);
    }
  }
}

void census::read(facts& into, bool are_all_followed) {
  last_round_at_ = std::exchange(round_at_, tracer.now());
  busy_.clear();
  if (!are_all_followed) look_for_processes();
  for (auto each = processes_.begin(); each != processes_.end();)
    each = read_process(each->first, each->second, into, are_all_followed) ? std::next(each)
                                                                           : processes_.erase(each);
  is_root_unstarted_ = false;
  if (std::exchange(wants_pipes_, false) && processes_.size() > 1) read_pipes(into);
}

bool census::read_process(pid_t id, member& its, facts& into, bool are_all_followed) {
  std::map<pid_t, thread_entry> gone = std::exchange(its.threads, {});
  kernel::thread_list alive(id, depth_);
  while (const std::optional<pid_t> thread = alive.next()) {
    const auto known = gone.find(*thread);
    const thread_entry before = known != gone.end() ? known->second : thread_entry();
    kernel::thread_account account = before.account;
    if (!alive.update(*thread, account) || account.has_ended) continue;
    gone.erase(*thread);
    if (!before.is_announced)
      into.push_back(beginning_of(id, its, *thread, account, are_all_followed));
    thread_entry& entry = its.threads[*thread] = {account, true, before.was_seen_waiting};
    const fact reading{tracer.now(), id, *thread, account_read{account}};
    into.push_back(reading);
    if (!is_root_unstarted_) sample_wait(reading, before.account, entry, into);
    note_work(
        {id, *thread, last_round_at_ ? account.cpu - std::min(before.account.cpu, account.cpu) : 0},
        account.is_running);
    if (*thread != id) continue;
    if (its.records_ended_at > its.renamed_at && !account.is_exiting && ++its.rounds_unrecorded > 1)
      has_lost_a_process_ = true;
    read_command(id, its, account, into);
  }
  const std::uint64_t now = tracer.now();
  // One that came and went between two rounds has no account.
  if (its.threads.empty() && gone.empty()) gone[id];
  for (const auto& [thread, last] : gone) into.push_back({now, id, thread, ended{false}});
  if (its.threads.empty())
    into.push_back({now, 0, 0, waited{id, {}}});
  else if (const auto cpu = kernel::cpu_time_of(id))
    into.push_back({now, id, id, process_read{its.cpu_time = *cpu}});
  return !its.threads.empty();
}

void census::note_work(const busy_thread& thread, bool is_running) {
  if (thread.cpu_time != 0) cpus.note_work(thread.id, thread.cpu_time);
  if (thread.cpu_time != 0 || is_running) busy_.push_back(thread);
}

void census::read_command(pid_t id, member& its, const kernel::thread_account& account,
                          facts& into) const {
  static std::array<char, std::size_t{32} << 10U> text;
  if (account.name.view() == its.name.view()) return;
  const std::string command = command_name(read_small_file(path_in(id, "/cmdline").c_str(), text));
  // In the middle of an exec it has its new name, but no arguments yet.
  if (command.empty()) return;
  its.first_read_at = tracer.now();
  into.push_back({its.first_read_at, id, id, renamed{renamed::source::command_line, command}});
  its.name = account.name;
  its.pipes_read_at = 0;
}

/// A thread that waits often and briefly is seldom caught at it, so at first it is tried again.
void census::sample_wait(fact reading, const kernel::thread_account& before, thread_entry& its,
                         facts& into) {
  constexpr std::uint64_t often = 10;
  const kernel::thread_account& now = its.account;
  int tries = !now.is_running && (before.is_running || before.cpu != now.cpu) ? 1 : 0;
  if (!its.was_seen_waiting && before.cpu != 0 && now.blocks > before.blocks + often) tries = 30;
  wait_kind kind = wait_kind::unknown;
  for (; tries != 0 && kind == wait_kind::unknown && depth_ == 0; --tries)
    kind = wait_in(path_in(reading.process, "/task/") << reading.thread);
  if (kind == wait_kind::unknown) return;
  its.was_seen_waiting = true;
  wants_pipes_ = wants_pipes_ || kind == wait_kind::pipe_read || kind == wait_kind::pipe_write ||
                 kind == wait_kind::poll;
  reading.what = seen_waiting{kind};
  into.push_back(std::move(reading));
}

fact census::beginning_of(pid_t process, const member& its, pid_t thread,
                          const kernel::thread_account& first, bool are_all_followed) const {
  const std::uint64_t wanted = first.cpu + first.runnable;
  const thread_state state = first.is_running ? thread_state::on_cpu : thread_state::blocked;
  const pid_t creator = thread == process ? its.parent : process;
  const std::uint64_t now = tracer.now();
  if (is_root_unstarted_) return {0, process, thread, began{.wanted_before = wanted}};
  if (!last_round_at_)
    return {0, process, thread, began{thread == process ? its.parent : 0, 0, state, wanted, true}};
  if (are_all_followed) return {now, process, thread, began{creator, 0, state}};
  return {now - std::min(wanted, now - *last_round_at_), process, thread,
          began{creator, 0, thread_state::on_cpu}};
}

/// A process mostly keeps the pipes that it starts with, so it is asked ever less often. They are
/// stamped before this round's waits, which they explain.
void census::read_pipes(facts& into) {
  constexpr std::uint64_t longest_interval = 1'000'000'000;
  for (auto& [id, its] : processes_) {
    const std::uint64_t age = its.pipes_read_at - std::min(its.first_read_at, its.pipes_read_at);
    if (*round_at_ < its.pipes_read_at + std::min(age, longest_interval)) continue;
    its.pipes_read_at = *round_at_;
    into.push_back({*round_at_, id, id, pipes_read{pipes_in(path_in(id, "/fd"))}});
  }
}

} // namespace tscope::recorder
