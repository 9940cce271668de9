// Every site that the process has named. Entries are only added, and are kept as the events that
// define them, so each new log can start with them all, whatever code has been unloaded.
#pragma once

#include "support/futex_lock.hpp"

#include <array>
#include <string_view>

namespace tscope::trace {

struct site_text {
  std::string_view label;
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};

/// Definitions are stamped zero, so that in time order they come before every use.
char* encode_definition(char* at, std::uint32_t id, const site_text& site);

/// The events that define sites, which no engine writes.
class definition_source {
public:
  /// Those not given before.
  virtual std::string_view take_new() = 0;

protected:
  ~definition_source() = default;
};

/// A copy of the definitions that a recorder can read.
struct shared_definitions {
  static constexpr std::size_t capacity = std::size_t{64} << 20U;

  std::atomic<std::size_t> size; ///< stored after the bytes
  std::array<char, capacity> bytes;
};

class name_table {
public:
  static constexpr std::uint32_t max_names = 1U << 20U;
  static constexpr std::size_t max_text_size = 1024;
  static constexpr std::size_t longest_definition = 4 * max_text_size + 64;

  /// The same id for the same text, or 0 if the table is full. Finding a known site takes no lock.
  std::uint32_t intern(const site_text& site);

  /// The events that define every id given out so far.
  [[nodiscard]] std::string_view definitions() const;

  /// Keeps `copy` up to date from now on.
  void share_with(shared_definitions& copy);

  void after_fork_in_child() {
    copy_ = nullptr;
    adding_.unlock();
  }

private:
  struct storage;

  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const;
  std::uint32_t add(const site_text& site, std::uint64_t hash);
  void update_copy();

  futex_lock adding_;
  shared_definitions* copy_ = nullptr;
  /// Stored under the lock, each after what it makes reachable.
  std::atomic<storage*> storage_{nullptr};
  std::atomic<std::size_t> definitions_size_{0};
  std::atomic<bool> full_{false};
  std::uint32_t count_ = 0;
};

extern constinit name_table names;

} // namespace tscope::trace
