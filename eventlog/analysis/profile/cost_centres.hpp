#pragma once

#include "reader/event.hpp"
#include "text/function_name.hpp"

#include <optional>
#include <string>
#include <unordered_map>

namespace tscope::eventlog {

struct cost_centre {
  std::string label;
  std::string module;
  std::string file;
  std::uint32_t line = 0;
  std::uint8_t flags = 0;
};

cost_centre centre_defined_by(const event& definition);

/// One log's cost centres, up to a total that keeps memory bounded.
class cost_centre_table {
public:
  void define(const event& definition);
  [[nodiscard]] const cost_centre& at(std::uint32_t id) const;

  [[nodiscard]] bool has(std::uint32_t id) const { return by_id_.contains(id); }
  /// It is not of a standard library or a runtime, nor the tracer's.
  [[nodiscard]] bool is_own(std::uint32_t id) const;

  /// The innermost of a sample that is own, or else of those that come nearest.
  [[nodiscard]] std::optional<std::uint32_t> own_centre_in(const event& sample) const;
  /// The function of that, without a template's arguments.
  [[nodiscard]] std::string own_function_in(const event& sample) const;

private:
  std::unordered_map<std::uint32_t, cost_centre> by_id_;
  std::size_t memory_ = 0;
};

/// Calls `visit(id)` for each cost centre of a `time_sample`, innermost first.
template <class Visit> void for_each_centre(const event& sample, Visit visit) {
  const std::string_view ids = value_of<"time_sample", "stack">(sample).bytes;
  for (std::size_t at = 0; at < ids.size(); at += 4) visit(load<4>(ids.data() + at));
}

} // namespace tscope::eventlog
