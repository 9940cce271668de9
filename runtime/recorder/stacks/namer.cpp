#include "recorder/stacks/namer.hpp"

#include "recorder/stacks/site_resolver.hpp"

#include <fmt/format.h>

#include <thread>

namespace tscope::recorder {
namespace {

constexpr std::size_t most_provisional_bytes = std::size_t{16} << 10U;

/// A later definition replaces an earlier one.
template <class Resolve>
void define_site(sampled_process& process, std::string& events, const Resolve& resolve) {
  const jit_map& generated = process.compiled.names;
  const resolved_site first = resolve(generated);
  events += first.events;
  if (first.lacks_names)
    process.unnamed_sites.emplace_back([resolve, &generated, before = first.events] {
      std::string now = resolve(generated).events;
      return now != before ? now : "";
    });
}

} // namespace

std::pair<std::uint32_t, bool> namer::number_site(const std::string& identity) {
  if (const auto known = sites_.find(identity); known != sites_.end())
    return {known->second, false};
  if (sites_.size() == trace::name_table::max_names) return {0, false};
  const auto id = static_cast<std::uint32_t>(sites_.size() + 1);
  return {sites_[identity] = id, true};
}

/// The id cannot wait for the unwinding. So it goes by the first addresses of code on the stack,
/// of which some are only left over.
std::uint32_t namer::add_site(pid_t process, thread_snapshot asleep) {
  constexpr std::size_t many_sites = 4096;
  const std::shared_ptr<const address_space> space = code.of(process);
  if (space->mapping_at(asleep.instruction) == nullptr) return 0;
  std::string identity = std::to_string(asleep.instruction);
  const std::span<const char> stack = asleep.known_stack();
  for (std::size_t at = 0, left = sites_.size() < many_sites ? 12 : 2;
       left != 0 && at + 8 <= stack.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &stack[at], sizeof word);
    if (space->mapping_at(word) == nullptr) continue;
    identity += fmt::format(" {}:{}", at, word);
    --left;
  }
  const auto [number, is_new] = number_site(identity);
  const std::uint32_t id = number;
  const std::size_t size = asleep.stack.size();
  if (is_new)
    add({size, now_,
         [this, id, space, its = state_of(process),
          asleep = std::move(asleep)](std::string& events) {
           define_site(
               *its, events,
               [id, stack = samples_.unwind_sleeper(asleep, *space, its->compiled.names)](
                   const jit_map& generated) { return definition_of_sleep(id, stack, generated); });
         },
         definition_of(id, {"<unknown>", "", ""})});
  return id;
}

std::uint32_t namer::add_site(pid_t process, const trace::site_text& site) {
  const auto space = is_site_of_call(site) ? code.of(process) : nullptr;
  const std::string identity =
      space != nullptr ? identity_of_call(site, *space) : definition_of(0, site);
  const auto [number, is_new] = number_site(identity);
  const std::uint32_t id = number;
  if (!is_new) return id;
  if (space == nullptr) {
    const std::lock_guard lock(mutex_);
    definitions_ += definition_by_label(id, site);
    return id;
  }
  add({identity.size(), now_,
       [id, space, its = state_of(process), label = std::string(site.label),
        lines = std::string(site.function), file = std::string(site.file)](std::string& events) {
         define_site(*its, events, [=](const jit_map& generated) {
           return resolved_definition_of(id, {label, lines, file}, *space, generated);
         });
       },
       definition_of(id, {site.label, "", site.file})});
  return id;
}

void namer::add_sample(pid_t process, std::optional<thread_snapshot> taken,
                       const std::shared_ptr<sampled_stack>& stack) {
  // A thread that cannot keep up would otherwise take all the memory that there is.
  constexpr std::size_t most_bytes = std::size_t{512} << 20U;
  if (const std::lock_guard lock(mutex_); tasks_size_ > most_bytes) taken.reset();
  const std::shared_ptr<sampled_process> its = state_of(process);
  const std::shared_ptr<const address_space> space = code.of(process);
  if (taken && space->mapping_at(taken->instruction) == nullptr)
    copy_compiled_code(process, *taken);
  if (taken) taken->script = scripts_.stack_for(process, *taken, *space);
  const std::size_t size = taken ? taken->stack.size() : 0;
  add({size, now_,
       [this, taken = std::move(taken), space, its, stack](std::string& events) {
         if (taken)
           samples_.name(*taken, *space, *its, *stack, events);
         else
           stack->centres = samples_.name_lost(events);
       },
       "", stack});
}

std::shared_ptr<sampled_process> namer::state_of(pid_t process) {
  std::shared_ptr<sampled_process>& its = sampled_[process];
  if (its == nullptr) its = std::make_shared<sampled_process>(process);
  return its;
}

/// The new program has other generated code, and in a container perhaps another /tmp.
void namer::note_exec(pid_t process) {
  end_process(process);
  code.note_exec(process);
}

void namer::end_process(pid_t process) {
  scripts_.forget(process);
  code.forget(process);
  if (auto known = sampled_.extract(process))
    add({0, now_, [this, its = known.mapped()](std::string& events) {
           samples_.name_the_rest(*its, events);
         }});
}

void namer::end_all_processes() {
  while (!sampled_.empty()) end_process(sampled_.begin()->first);
  if (has_thread_)
    add({0, now_, [this](std::string& events) { samples_.say_how_to_get_names(events); }});
}

void namer::add(task fresh) {
  if (!std::exchange(has_thread_, true)) std::thread([this] { work(); }).detach();
  const std::lock_guard lock(mutex_);
  tasks_size_ += fresh.size;
  provisional_size_ += fresh.provisional.size();
  tasks_.push_back(std::move(fresh));
}

void namer::pace(bool has_idle_cpu, std::uint64_t now) {
  constexpr std::size_t many_bytes = std::size_t{32} << 20U;
  constexpr std::uint64_t long_ago = 5'000'000'000;
  now_ = now;
  const std::lock_guard lock(mutex_);
  may_work_ = !tasks_.empty() && (has_idle_cpu || tasks_size_ > many_bytes ||
                                  provisional_size_ > most_provisional_bytes / 2 ||
                                  now > tasks_.front().added_at + long_ago);
  if (may_work_) changed_.notify_all();
}

bool namer::catch_up(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  may_work_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, limit, [this] { return tasks_.empty(); });
}

void namer::work() {
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [this] { return may_work_ && !tasks_.empty(); });
    const task& next = tasks_.front();
    lock.unlock();
    std::string events;
    next.run(events);
    lock.lock();
    definitions_ += events;
    gaps_.merge(std::exchange(library_.gaps, {}));
    if (next.stack != nullptr) next.stack->is_named = true;
    tasks_size_ -= next.size;
    provisional_size_ -= next.provisional.size();
    tasks_.pop_front();
    if (tasks_.empty()) changed_.notify_all();
  }
}

std::string namer::take_definitions() {
  const std::lock_guard lock(mutex_);
  provisional_.clear();
  for (auto each = tasks_.begin();
       provisional_.size() < std::min(provisional_size_, most_provisional_bytes); ++each)
    provisional_ += each->provisional;
  return std::exchange(definitions_, {});
}

std::set<std::string> namer::take_gaps() {
  const std::lock_guard lock(mutex_);
  return std::exchange(gaps_, {});
}

} // namespace tscope::recorder
