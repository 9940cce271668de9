// What has to be known of a whole log before its events are judged one by one.
#pragma once

#include "format/kinds.hpp"
#include "model/dialect.hpp"
#include "model/engine_census.hpp"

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
    unsigned sound_engines = 0;
    std::uint32_t roles = 0;
    /// The oldest of tscope's in it.
    std::uint32_t format = ~0U;
    bool has_gaps = false;
    bool is_damaged = false;
    dialect::runtime runtime{};
    site_meanings meanings{};
  };

  explicit log_facts(const header& declared) : dialect_(declared) {}
  log_facts(const header& declared, const saved& earlier) : dialect_(declared), its_(earlier) {
    dialect_.restore(earlier.runtime);
    dialect_.meanings = earlier.meanings;
  }

  [[nodiscard]] saved save() const {
    saved all = its_;
    all.runtime = dialect_.saved();
    all.meanings = dialect_.meanings;
    all.sound_engines = sound_engines();
    return all;
  }

  void add(const event& each) {
    ++its_.events;
    its_.end_time = std::max(its_.end_time, each.time);
    if (each.engine != last_engine_) [[unlikely]]
      note_engine(each.engine);
    if (!is_routine_[index_of_kind(each.kind)]) [[unlikely]]
      note(each);
  }

  void set_damaged() { its_.is_damaged = its_.has_gaps = true; }

  [[nodiscard]] const dialect& its_dialect() const { return dialect_; }
  [[nodiscard]] std::uint64_t events() const { return its_.events; }
  [[nodiscard]] std::uint64_t end_time() const { return its_.end_time; }
  /// One more than the highest engine number.
  [[nodiscard]] unsigned engines() const { return its_.engines; }
  /// The same, without the numbers that only damage explains.
  [[nodiscard]] unsigned sound_engines() const {
    return std::max(its_.sound_engines, census_.sound_engines());
  }
  /// How many such numbers there are.
  [[nodiscard]] unsigned wild_engines() const { return census_.owners_from(sound_engines()); }
  [[nodiscard]] bool has_wild_engines() const { return sound_engines() != engines(); }
  [[nodiscard]] std::uint64_t events_lost() const { return its_.events_lost; }

  /// Whether the log has any such event.
  template <literal Name> [[nodiscard]] bool has() const {
    return its_.has_kind[id_of(Name.view())];
  }
  template <literal... Names> [[nodiscard]] bool has_any() const { return (has<Names>() || ...); }
  [[nodiscard]] bool has(role wanted) const { return (its_.roles & bit_of(wanted)) != 0; }

  /// Whether sparks, conjunctions, futures and scopes may lack some of their events.
  [[nodiscard]] bool has_gaps() const { return its_.has_gaps; }
  [[nodiscard]] bool is_damaged() const { return its_.is_damaged; }
  /// Whether its program was killed, or still runs.
  [[nodiscard]] bool is_unfinished() const { return has<"log_unfinished">(); }

  /// Whether it marks OpenMP's `single` and `master` sections.
  [[nodiscard]] bool shows_sections() const { return its_.format >= 2; }
  /// Whether its reads and writes say that they are of a pipe between its threads, or of a client.
  [[nodiscard]] bool tells_own_pipes() const { return its_.format >= 2; }
  [[nodiscard]] bool tells_clients() const { return its_.format >= 3; }
  /// Whether its samples say what their threads were doing.
  [[nodiscard]] bool inspects_samples() const {
    return its_.format >= 3 && dialect_.traces_threads();
  }
  /// Whether it has a program's descendants too, whose threads go by their commands.
  [[nodiscard]] bool has_commands() const { return has<"process_tree">(); }

private:
  static std::uint32_t bit_of(role one) { return 1U << static_cast<unsigned>(one); }

  [[gnu::noinline]] void note_engine(std::uint16_t engine) {
    last_engine_ = engine;
    if (engine == no_engine) return;
    its_.engines = std::max(its_.engines, engine + 1U);
    census_.add_owner_of_block(engine);
  }

  /// For the first event of its kind, and all whose fields matter.
  [[gnu::noinline]] void note(const event& each) {
    const traits its = traits_of(each.kind);
    its_.has_kind[index_of_kind(each.kind)] = true;
    its_.roles |= bit_of(its.its_role());
    its_.has_gaps = its_.has_gaps || its.has(needs::caveat);
    if (each.kind == id_of("runtime_name"))
      dialect_.note_runtime(each);
    else if (each.kind == id_of("format_version"))
      its_.format = std::min(get<"format_version", "version">(each), its_.format);
    else if (each.kind == id_of("site_meaning"))
      dialect_.meanings.add({get<"site_meaning", "id">(each),
                             static_cast<stop_detail>(get<"site_meaning", "detail">(each))});
    else if (each.kind == id_of("events_lost"))
      its_.events_lost += get<"events_lost", "count">(each);
    else if (its.is(role::membership) || its.is(role::process))
      census_.add(each);
    else
      is_routine_[index_of_kind(each.kind)] = true;
  }

  dialect dialect_;
  saved its_;
  std::array<bool, kind_count + 1> is_routine_{};
  std::uint16_t last_engine_ = no_engine;
  engine_census census_;
};

} // namespace tscope::eventlog
