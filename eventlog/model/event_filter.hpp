#pragma once

#include "model/time_window.hpp"
#include "model/tracker.hpp"
#include "reader/header.hpp"

#include <memory>
#include <optional>

#include <regex.h>

namespace tscope::eventlog {

/// Ranges of numbers, from first to last. With none, it has every number.
struct number_set {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;

  [[nodiscard]] bool is_everything() const { return ranges.empty(); }
  [[nodiscard]] bool has(std::uint64_t number) const {
    return ranges.empty() || std::ranges::any_of(ranges, [number](const auto& range) {
             return number >= range.first && number <= range.second;
           });
  }
};

/// A POSIX extended regular expression. std::regex would overflow the stack on a long message.
class text_pattern {
public:
  /// Throws std::invalid_argument.
  explicit text_pattern(const std::string& expression);

  [[nodiscard]] bool is_found_in(std::string_view text) const;

private:
  std::shared_ptr<regex_t> compiled_;
};

/// An event passes if it meets every condition that is set.
class event_filter {
public:
  struct conditions {
    time_window window;
    number_set engines;
    number_set contexts; ///< that the event names, or that runs on its engine
    number_set kinds;
    std::optional<text_pattern> pattern; ///< in any of its texts and names
  };

  event_filter(conditions wanted, const header& declared, const tracker& state);

  [[nodiscard]] bool accepts(const event& each) const {
    return wanted_.window.has(each.time) && accepts_at_any_time(each);
  }
  [[nodiscard]] bool accepts_at_any_time(const event& each) const {
    return only_time_matters_ || meets_the_rest(each);
  }
  /// A wait goes by the stop that begins it, which has no text.
  [[nodiscard]] bool accepts_wait(std::uint16_t engine, std::uint32_t context) const {
    return wanted_.engines.has(engine) && wanted_.contexts.has(context) &&
           wanted_.kinds.has(id_of("context_stop")) && !wanted_.pattern;
  }

  /// If not, the tracker need not be kept up to date.
  [[nodiscard]] bool needs_state() const { return !only_time_matters_; }
  [[nodiscard]] const time_window& window() const { return wanted_.window; }

private:
  [[nodiscard]] bool meets_the_rest(const event& each) const;

  conditions wanted_;
  const header* declared_;
  const tracker* state_;
  bool only_time_matters_;
};

} // namespace tscope::eventlog
