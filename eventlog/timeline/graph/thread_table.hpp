// Whom work and waits are put down to, by a small index. Where a whole program is recorded, or its
// contexts are tasks, that is the OS thread. Otherwise each context is a thread to its user.
#pragma once

#include "model/limits.hpp"
#include "reader/event.hpp"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tscope::eventlog {

using samples_by_function = std::map<std::string, std::uint64_t>;

inline void add_samples(samples_by_function& sum, const samples_by_function& more) {
  for (const auto& [function, count] : more) sum[function] += count;
}

inline std::uint64_t count_of(const samples_by_function& samples) {
  std::uint64_t count = 0;
  for (const auto& each : samples) count += each.second;
  return count;
}

struct named_thread {
  std::string name;
  /// As the kernel's accounts have it, or 0.
  std::uint64_t id = 0;
  /// Without what tells it from others of the same name.
  std::string kind{};
  samples_by_function samples{};
  std::uint32_t pid = 0;
  std::uint16_t engine = no_engine;
  std::uint64_t since = 0;
  /// Its place among the kernel's accounts.
  std::optional<std::size_t> account{};
  /// Some sample has the user's own code on it.
  bool runs_own_code = false;
  /// Its number, if it is a context.
  std::uint32_t context = 0;

  /// The first thread of a process often works beside the pool that it has started.
  [[nodiscard]] std::string_view family() const {
    return std::string_view(kind).substr(0, kind.find(" (main)"));
  }
  /// A merged log keeps the ids of its processes apart in the upper half.
  [[nodiscard]] std::uint32_t tid() const { return static_cast<std::uint32_t>(id); }
};

class thread_table {
public:
  static constexpr std::uint32_t nobody = 0;
  /// For all beyond a limit.
  static constexpr std::uint32_t others = 1;

  thread_table(unsigned engines, bool is_by_context)
      : is_by_context_(is_by_context), by_engine_(engines), tenants_(engines) {}

  struct tenant {
    std::uint64_t id = 0;
    std::uint64_t since = 0;
    bool is_helper = false;
  };

  void note_os_thread(std::uint16_t engine, tenant its) {
    if (engine >= tenants_.size()) return;
    tenants_[engine] = its;
    by_engine_[engine] = nobody;
  }

  [[nodiscard]] bool has_helper_on(std::uint16_t engine) const {
    return tenants_[engine].is_helper;
  }

  void note_label(std::uint32_t context, std::string_view label) {
    constexpr std::size_t longest_name = 64;
    if (!is_by_context_) return;
    if (const std::uint32_t index = of_context(context); index != others)
      all_[index].name = label.substr(0, longest_name);
  }

  /// For a context that starts to run, and had the index `before`.
  [[gnu::always_inline]] std::uint32_t index_for(std::uint16_t engine, std::uint32_t context,
                                                 std::uint32_t before) {
    const std::uint32_t known = is_by_context_ ? before : by_engine_[engine];
    return known != nobody ? known : look_up(engine, context);
  }

  /// Empty if it is not known as a thread.
  [[nodiscard]] std::string name_of_context(std::uint32_t context) const {
    const auto known = by_context_.find(context);
    return known != by_context_.end() ? all_[known->second].name : "";
  }

  [[nodiscard]] bool is_by_context() const { return is_by_context_; }
  std::vector<named_thread>& all() { return all_; }

private:
  std::uint32_t add(const char* word, std::uint32_t number) {
    // A runtime's own threads may be countless, and are summed by their labels.
    constexpr std::size_t most_contexts = 10'000;
    if (all_.size() == (is_by_context_ ? most_contexts : most_threads)) return others;
    all_.push_back({word + std::to_string(number)});
    return static_cast<std::uint32_t>(all_.size() - 1);
  }

  std::uint32_t of_context(std::uint32_t context) {
    if (const auto known = by_context_.find(context); known != by_context_.end())
      return known->second;
    const std::uint32_t index = add("thread ", context);
    if (index == others) return index;
    all_[index].context = context;
    return by_context_[context] = index;
  }

  [[gnu::noinline]] std::uint32_t look_up(std::uint16_t engine, std::uint32_t context) {
    const std::uint32_t index =
        is_by_context_ ? of_context(context) : (by_engine_[engine] = add("engine ", engine));
    if (index == others) return index;
    all_[index].id = tenants_[engine].id;
    all_[index].since = tenants_[engine].since;
    all_[index].engine = engine;
    return index;
  }

  bool is_by_context_;
  std::vector<std::uint32_t> by_engine_;
  std::vector<tenant> tenants_; ///< by engine
  std::unordered_map<std::uint32_t, std::uint32_t> by_context_;
  std::vector<named_thread> all_{{"nobody"}, {"other threads"}};
};

} // namespace tscope::eventlog
