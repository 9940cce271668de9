#pragma once

#include "reader/event.hpp"

#include <optional>
#include <string>
#include <unordered_map>

namespace tscope::eventlog {

struct defined_name {
  std::uint32_t id;
  std::string_view text;
};

/// By a `string`, or by a message that starts a scope.
std::optional<defined_name> name_defined_by(const event& each);

/// Interned strings, up to a total that keeps memory bounded.
class string_table {
public:
  void add(const event& definition);

  /// Null if the log has not defined it.
  [[nodiscard]] const std::string* find(std::uint64_t id) const;

private:
  std::unordered_map<std::uint64_t, std::string> by_id_;
  std::size_t memory_ = 0;
};

} // namespace tscope::eventlog
