// What has to be known of a whole log before its events are judged one by one.
#pragma once

#include "format/kinds.hpp"
#include "model/dialect.hpp"

namespace tscope::eventlog {

/// Gathered in a pass in any order.
class log_facts {
public:
  explicit log_facts(const header& declared) : dialect_(declared) {}

  void add(const event& each) {
    ++events_;
    end_time_ = std::max(end_time_, each.time);
    if (each.engine != no_engine) engines_ = std::max(engines_, each.engine + 1U);
    if (!has_kind_[index_of_kind(each.kind)]) [[unlikely]]
      note_first(each.kind);
    if (each.kind == id_of("runtime_name")) [[unlikely]]
      dialect_.note_runtime(each);
    if (each.kind == id_of("events_lost")) [[unlikely]]
      events_lost_ += get<"events_lost", "count">(each);
  }

  void set_damaged() { is_damaged_ = has_gaps_ = true; }

  [[nodiscard]] const dialect& its_dialect() const { return dialect_; }
  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] std::uint64_t end_time() const { return end_time_; }
  /// One more than the highest engine number.
  [[nodiscard]] unsigned engines() const { return engines_; }
  [[nodiscard]] std::uint64_t events_lost() const { return events_lost_; }

  /// Whether the log has any such event.
  template <literal Name> [[nodiscard]] bool has() const { return has_kind_[id_of(Name.view())]; }
  [[nodiscard]] bool has(role wanted) const { return (roles_ & bit_of(wanted)) != 0; }

  /// Whether sparks, conjunctions, futures and scopes may lack some of their events.
  [[nodiscard]] bool has_gaps() const { return has_gaps_; }
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }
  /// Whether its program was killed, or still runs.
  [[nodiscard]] bool is_unfinished() const { return has<"log_unfinished">(); }

private:
  static std::uint32_t bit_of(role one) { return 1U << static_cast<unsigned>(one); }

  void note_first(std::uint16_t kind) {
    has_kind_[index_of_kind(kind)] = true;
    roles_ |= bit_of(traits_of(kind).its_role());
    has_gaps_ = has_gaps_ || traits_of(kind).has(needs::caveat);
  }

  dialect dialect_;
  std::array<bool, kind_count + 1> has_kind_{};
  std::uint64_t events_ = 0;
  std::uint64_t end_time_ = 0;
  std::uint64_t events_lost_ = 0;
  unsigned engines_ = 0;
  std::uint32_t roles_ = 0;
  bool has_gaps_ = false;
  bool is_damaged_ = false;
};

} // namespace tscope::eventlog
