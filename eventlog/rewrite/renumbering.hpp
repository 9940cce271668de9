// Moving one log's numbers and times out of the way of others'.
#pragma once

#include "model/log_facts.hpp"
#include "rewrite/event_sink.hpp"

#include <map>
#include <optional>

namespace tscope::eventlog {

/// One value for each kind of number that is unique only within a log.
struct numbering {
  std::uint64_t engines = 0;
  std::uint64_t contexts = 0;
  std::uint64_t names = 0;
  std::uint64_t sets = 0;
  std::uint64_t cost_centres = 0;

  /// Raises each value above those that the event uses.
  void cover(const header& declared, const event& each);

  /// After the last `cover`: leaves out the engines' numbers that only damage explains.
  void settle_engines(const log_facts& facts);

  numbering& operator+=(const numbering& more);
};

/// The wall clock at a log's time zero, in nanoseconds, by its `wall_clock` event.
std::uint64_t wall_clock_at_zero(const event& wall_clock);

class renumbering final : public stage {
public:
  struct plan {
    numbering offsets;
    std::uint64_t delay = 0;

    std::map<std::uint16_t, std::uint16_t> new_ids;
  };

  renumbering(const header& declared, const plan& wanted, event_sink& next);

  void put(const event& each) override;
  void order_after(std::uint16_t engine) override { next().order_after(moved(engine)); }

private:
  [[nodiscard]] std::uint16_t moved(std::uint16_t engine) const;
  void renumber(const field_value& value);
  void renumber_owner(const event& stop);

  const header* declared_;
  numbering offsets_;
  std::uint64_t delay_;

  std::vector<std::uint16_t> new_ids_;
  std::string payload_;
};

/// Makes `origin` time zero. What came before it, such as definitions, gets time zero too.
class new_origin final : public stage {
public:
  new_origin(std::uint64_t origin, event_sink& next) : stage(next), origin_(origin) {}

  void put(const event& each) override;

private:
  std::uint64_t origin_;
};

} // namespace tscope::eventlog
