// A log may create each context once. Where damage makes a finished one go on, the rest of it gets
// a number of its own.
#pragma once

#include "model/used_numbers.hpp"
#include "rewrite/event_sink.hpp"

#include <unordered_map>

namespace tscope::eventlog {

class context_aliases {
public:
  [[nodiscard]] bool may_change(const event& each) const {
    return each.kind == id_of("context_create") || !by_number_.empty();
  }

  /// It lasts until the next call.
  event renamed(const event& each) {
    const std::uint32_t number = get<"context_run", "context">(each);
    if (each.kind == id_of("context_create")) note_creation(number, each.time);
    const auto found = names_a_context(each.kind) ? by_number_.find(number) : by_number_.end();
    if (found == by_number_.end()) return each;
    copy_ = kept_event(each);
    copy_.payload().resize(std::max<std::size_t>(each.size, 4));
    store<4>(copy_.payload().data(), found->second);
    return copy_.get();
  }

private:
  void note_creation(std::uint32_t number, std::uint64_t time) {
    // Readers take that event for a stretch of zeros.
    const bool is_all_zero = number == 0 && time == 0;
    if (!is_all_zero && used_.take(number)) return;
    do ++last_alias_;
    while (!used_.take(last_alias_));
    by_number_[number] = last_alias_;
  }

  used_numbers used_;
  /// High enough to stand out, and low enough to leave room for merging.
  std::uint32_t last_alias_ = 10'000'000;
  std::unordered_map<std::uint32_t, std::uint32_t> by_number_;
  kept_event copy_;
};

} // namespace tscope::eventlog
