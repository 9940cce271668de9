// What has to be known of a whole log before its events are judged one by one.
#pragma once

#include "format/kinds.hpp"
#include "model/dialect.hpp"

namespace tscope::eventlog {

/// Gathered in a pass in any order.
class log_facts {
public:
  /// All of them, for an index to keep.
  struct saved {
    std::array<bool, kind_count + 1> has_kind{};
    std::uint64_t events = 0;
    std::uint64_t end_time = 0;
    std::uint64_t events_lost = 0;
    unsigned engines = 0;
    std::uint32_t roles = 0;
    bool has_gaps = false;
    bool is_damaged = false;
    dialect::runtime runtime{};
  };

  explicit log_facts(const header& declared) : dialect_(declared) {}
  log_facts(const header& declared, const saved& earlier) : dialect_(declared), its_(earlier) {
    dialect_.restore(earlier.runtime);
  }

  [[nodiscard]] saved save() const {
    saved all = its_;
    all.runtime = dialect_.saved();
    return all;
  }

  void add(const event& each) {
    ++its_.events;
    its_.end_time = std::max(its_.end_time, each.time);
    if (each.engine != no_engine) its_.engines = std::max(its_.engines, each.engine + 1U);
    if (!its_.has_kind[index_of_kind(each.kind)]) [[unlikely]]
      note_first(each.kind);
    if (each.kind == id_of("runtime_name")) [[unlikely]]
      dialect_.note_runtime(each);
    if (each.kind == id_of("events_lost")) [[unlikely]]
      its_.events_lost += get<"events_lost", "count">(each);
  }

  void set_damaged() { its_.is_damaged = its_.has_gaps = true; }

  [[nodiscard]] const dialect& its_dialect() const { return dialect_; }
  [[nodiscard]] std::uint64_t events() const { return its_.events; }
  [[nodiscard]] std::uint64_t end_time() const { return its_.end_time; }
  /// One more than the highest engine number.
  [[nodiscard]] unsigned engines() const { return its_.engines; }
  [[nodiscard]] std::uint64_t events_lost() const { return its_.events_lost; }

  /// Whether the log has any such event.
  template <literal Name> [[nodiscard]] bool has() const {
    return its_.has_kind[id_of(Name.view())];
  }
  [[nodiscard]] bool has(role wanted) const { return (its_.roles & bit_of(wanted)) != 0; }

  /// Whether sparks, conjunctions, futures and scopes may lack some of their events.
  [[nodiscard]] bool has_gaps() const { return its_.has_gaps; }
  [[nodiscard]] bool is_damaged() const { return its_.is_damaged; }
  /// Whether its program was killed, or still runs.
  [[nodiscard]] bool is_unfinished() const { return has<"log_unfinished">(); }

private:
  static std::uint32_t bit_of(role one) { return 1U << static_cast<unsigned>(one); }

  void note_first(std::uint16_t kind) {
    its_.has_kind[index_of_kind(kind)] = true;
    its_.roles |= bit_of(traits_of(kind).its_role());
    its_.has_gaps = its_.has_gaps || traits_of(kind).has(needs::caveat);
  }

  dialect dialect_;
  saved its_;
};

} // namespace tscope::eventlog
