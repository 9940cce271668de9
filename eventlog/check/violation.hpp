// docs/tools.md lists each rule by its name.
#pragma once

#include "model/limits.hpp"
#include "model/log_facts.hpp"

#include <fmt/format.h>

#include <functional>

namespace tscope::eventlog {

struct violation {
  std::uint64_t time = 0;
  std::uint64_t offset = 0;
  std::uint16_t engine = no_engine;
  std::string_view rule;
  std::string text;
};

/// What each group of rules knows of the log, and where its violations go.
struct rule_context {
  const header* declared;
  const log_facts* facts;
  std::function<void(const violation&)> sink;

  template <class... Values>
  [[gnu::cold, gnu::noinline]] void report(const event& where, std::string_view rule,
                                           fmt::format_string<Values...> text,
                                           Values&&... values) const {
    sink({where.time, where.offset, where.engine, rule,
          fmt::format(text, std::forward<Values>(values)...)});
  }

  [[nodiscard]] const dialect& its_dialect() const { return facts->its_dialect(); }
  /// Then an effect on another engine at the very time of its cause is a fault.
  [[nodiscard]] bool has_no_ties() const {
    return its_dialect().separates_causes() && !facts->has_gaps();
  }
};

} // namespace tscope::eventlog
