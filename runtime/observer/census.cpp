#include "observer/census.hpp"

#include "kernel/words.hpp"
#include "observer/wait_channel.hpp"
#include "support/nanoseconds.hpp"

#include <sys/stat.h>

namespace tscope::observer {
namespace {

using proc_path = fixed_text<64>;

proc_path path_in(pid_t process, std::string_view rest) {
  return proc_path() << "/proc/" << process << rest;
}

pid_t parent_of(pid_t process) {
  std::array<char, 128> text{};
  const std::string_view line = input_file(path_in(process, "/stat").c_str()).read(text);
  return static_cast<pid_t>(
      kernel::number_in(kernel::word_at(line.substr(line.rfind(')') + 1), 2)));
}

tree::command_text command_of(pid_t process) {
  static std::array<char, std::size_t{32} << 10U> text;
  const std::size_t size =
      read_small_file(path_in(process, "/cmdline").c_str(), {text.data(), text.size() - 1}).size();
  text[size] = '\0';
  std::vector<const char*> words;
  for (std::size_t at = 0; at < size; at += std::string_view(&text[at]).size() + 1)
    if (text[at] != '\0') words.push_back(&text[at]);
  return tree::command_name(words);
}

wait_kind wait_of(pid_t process, pid_t thread) {
  std::array<char, 64> text{};
  return wait_kind_in(
      input_file((path_in(process, "/task/") << thread << "/wchan").c_str()).read(text));
}

/// A link's own permissions are those with which its file was opened.
std::vector<pipe_end> pipes_of(pid_t process) {
  constexpr unsigned most_descriptors = 256;
  std::vector<pipe_end> ends;
  kernel::numbered_entries descriptors(path_in(process, "/fd").c_str());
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

census::census(pid_t root, bool is_tree, bool is_started_by_us)
    : is_tree_(is_tree), processes_{{root, {}}} {
  look_for_processes();
  if (!is_started_by_us) return;
  processes_ = {{root, {}}};
  // Until its exec, it has ts-record's command.
  kernel::thread_account account;
  kernel::thread_list::in_own_namespace(root).update(root, account);
  processes_[root].name = account.name;
  adopter_ = parent_of(root);
}

std::vector<pid_t> census::processes() const {
  std::vector<pid_t> all;
  all.reserve(processes_.size());
  for (const auto& [id, its] : processes_) all.push_back(id);
  return all;
}

void census::follow(pid_t process, pid_t parent) {
  processes_.try_emplace(process, member{parent});
}

void census::note_last_record_of(pid_t process) {
  if (const auto known = processes_.find(process); known != processes_.end())
    known->second.has_had_last_record = true;
}

/// Few kernels list a process's children, so each new pid is asked for its parent.
void census::look_for_processes() {
  if (!is_tree_) return;
  std::unordered_set<pid_t> now_listed;
  std::multimap<pid_t, pid_t> by_parent;
  for (kernel::numbered_entries all("/proc"); const auto id = all.next();) {
    now_listed.insert(*id);
    if (!listed_.contains(*id) && !processes_.contains(*id) && *id != getpid())
      by_parent.emplace(parent_of(*id), *id);
  }
  listed_ = std::move(now_listed);
  std::vector<pid_t> parents = processes();
  if (adopter_ != 0) parents.push_back(adopter_);
  while (!parents.empty()) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (auto child = by_parent.find(parent); child != by_parent.end();
         child = by_parent.find(parent)) {
      follow(child->second, parent);
      parents.push_back(child->second);
      by_parent.erase(child);
    }
  }
}

void census::read(observations& into) {
  last_round_at_ = std::exchange(round_at_, system_nanoseconds());
  if (!has_switches_) look_for_processes();
  for (auto each = processes_.begin(); each != processes_.end();)
    each = read_process(each->first, each->second, into) ? std::next(each) : processes_.erase(each);
  if (std::exchange(wants_pipes_, false) && processes_.size() > 1) read_pipes(into);
}

bool census::read_process(pid_t id, member& its, observations& into) {
  std::map<pid_t, thread_entry> gone = std::exchange(its.threads, {});
  auto alive = kernel::thread_list::in_own_namespace(id);
  while (const std::optional<pid_t> thread = alive.next()) {
    const auto known = gone.find(*thread);
    const thread_entry before = known != gone.end() ? known->second : thread_entry();
    kernel::thread_account account = before.account;
    if (!alive.update(*thread, account) || account.has_ended) continue;
    if (gone.erase(*thread) == 0) announce(id, its, *thread, account, into);
    thread_entry& entry = its.threads[*thread] = {account, before.was_seen_waiting};

    const std::uint64_t now = system_nanoseconds();
    into.push_back({now, id, *thread, account_read{account}});
    sample_wait(into.back(), before.account, entry, into);
    if (*thread != id) continue;
    if (its.has_had_last_record && !account.is_exiting) has_lost_a_process_ = true;
    if (!is_tree_ || account.name.view() == its.name.view()) continue;
    // In the middle of an exec it has its new name, but no arguments yet.
    const tree::command_text command = command_of(id);
    if (command.view().empty()) continue;
    into.push_back({now, id, id, renamed{renamed::source::command_line, command}});
    its.name = account.name;
    its.first_read_at = now;
    its.pipes_read_at = 0;
  }
  // One that came and went between two rounds has no account.
  if (its.threads.empty() && gone.empty()) gone[id];
  for (const auto& [thread, last] : gone)
    into.push_back({system_nanoseconds(), id, thread, ended{}});
  if (its.threads.empty()) return false;
  if (const auto cpu = kernel::cpu_time_of(id))
    into.push_back({system_nanoseconds(), id, id, process_read{*cpu}});
  return true;
}

/// A thread that waits often and briefly is seldom caught at it, so at first it is tried again.
void census::sample_wait(observation reading, const kernel::thread_account& before,
                         thread_entry& its, observations& into) {
  constexpr std::uint64_t often = 10;
  const kernel::thread_account& now = its.account;
  int tries = !now.is_running && (before.is_running || before.cpu != now.cpu) ? 1 : 0;
  if (!its.was_seen_waiting && before.cpu != 0 && now.blocks > before.blocks + often) tries = 30;
  wait_kind kind = wait_kind::unknown;
  for (; tries != 0 && kind == wait_kind::unknown; --tries)
    kind = wait_of(reading.process, reading.thread);
  if (kind == wait_kind::unknown) return;
  its.was_seen_waiting = true;
  wants_pipes_ = wants_pipes_ || kind == wait_kind::pipe_read || kind == wait_kind::pipe_write ||
                 kind == wait_kind::poll;
  reading.what = seen_waiting{kind};
  into.push_back(std::move(reading));
}

void census::announce(pid_t process, const member& its, pid_t thread,
                      const kernel::thread_account& first, observations& into) const {
  const std::uint64_t wanted = first.cpu + first.runnable;
  const thread_state state = first.is_running ? thread_state::on_cpu : thread_state::blocked;
  const pid_t creator = thread == process ? its.parent : process;
  if (last_round_at_ == 0)
    into.push_back({0, process, thread, began{.state = state, .wanted_before = wanted}});
  else if (has_switches_)
    into.push_back({system_nanoseconds(), process, thread, began{creator, 0, state}});
  else
    into.push_back({std::max(system_nanoseconds() - wanted, last_round_at_), process, thread,
                    began{creator, 0, thread_state::on_cpu}});
}

/// A process mostly keeps the pipes that it starts with, so it is asked ever less often. They are
/// stamped before this round's waits, which they explain.
void census::read_pipes(observations& into) {
  constexpr std::uint64_t longest_interval = 1'000'000'000;
  for (auto& [id, its] : processes_) {
    const std::uint64_t age = its.pipes_read_at - std::min(its.first_read_at, its.pipes_read_at);
    if (round_at_ < its.pipes_read_at + std::min(age, longest_interval)) continue;
    its.pipes_read_at = round_at_;
    into.push_back({round_at_, id, id, pipes_read{pipes_of(id)}});
  }
}

} // namespace tscope::observer
