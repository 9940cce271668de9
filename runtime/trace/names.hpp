// Every site that the process has named. Entries are only added, and are kept as the events that
// define them, so each new log can start with them all, whatever code has been unloaded.
#pragma once

#include "futex_lock.hpp"

#include <string_view>

namespace tscope::trace {

struct site_text {
  std::string_view label;
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};

class name_table {
public:
  static constexpr std::uint32_t max_names = 1U << 20U;
  static constexpr std::size_t max_text_size = 1024;

  /// The same id for the same text, or 0 if the table is full. Finding a known site takes no lock.
  std::uint32_t intern(const site_text& site);

  /// The events that define every id given out so far.
  [[nodiscard]] std::string_view definitions() const;

  void after_fork_in_child() { adding_.unlock(); }

private:
  struct storage;

  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const;
  std::uint32_t add(const site_text& site, std::uint64_t hash);

  futex_lock adding_;
  /// Stored under the lock, each after what it makes reachable.
  std::atomic<storage*> storage_{nullptr};
  std::atomic<std::size_t> definitions_size_{0};
  std::atomic<bool> full_{false};
  std::uint32_t count_ = 0;
};

} // namespace tscope::trace
