// What each context is in the middle of: a wait, and a team's region and loop. A part of a log
// opens with these, so that what reaches into it keeps its site, its lock and its holder.
#pragma once

#include "model/id_map.hpp"
#include "model/log_facts.hpp"
#include "rewrite/event_sink.hpp"

#include <set>

namespace tscope::eventlog {

class openings {
public:
  struct opening {
    std::uint32_t context = 0;
    std::uint16_t engine = 0;
    /// It is a wait only while the context is in one.
    stop_reason why{};
    evidence source = evidence::hook;
    std::uint32_t wait_site = 0;
    std::uint64_t lock = 0;
    /// The outermost, or 0.
    std::uint64_t region = 0;
    /// Only for the context that began it.
    std::optional<std::uint32_t> site_of_region{};
    std::optional<work_share_began> share{};
  };

  explicit openings(const log_facts& facts);

  /// For each event in time order.
  [[gnu::always_inline]] void add(const event& each) {
    if (each.engine < engines_.size()) model_.apply(each, *this);
  }

  /// Those that wait or are in a team. The owners of regions come first.
  [[nodiscard]] std::vector<opening> all() const;

  /// The events that a context which has just begun to run needs, up to the stop of its wait.
  void lead_up(std::uint32_t context, event_sink& out, std::uint16_t on, std::uint64_t time) const;

  [[nodiscard]] std::set<std::uint64_t> awaited_locks() const;

  void on(const event& at, const context_ran& ran);
  void on(const event& at, const context_stopped& stopped);
  void on(const event& /*at*/, context_queued queued) { end_wait(queued.context); }
  void on(const event& /*at*/, context_woken woken) { end_wait(woken.context); }
  void on(const event& /*at*/, context_released released) { contexts_.erase(released.context); }
  void on(const event& at, evidence_given given) { engines_[at.engine].source = given.source; }
  void on(const event& at, wait_site_named named) { engines_[at.engine].wait_site = named.site; }
  void on(const event& at, lock_wanted wanted) { engines_[at.engine].lock = wanted.id; }
  void on(const event& at, const holds_summed& sums) { engines_[at.engine].lock = sums.id; }
  void on(const event& at, conjunction_began began) { engines_[at.engine].last_begun = began; }
  void on(const event& at, conjunct_began began);
  void on(const event& at, const work_share_began& began);
  void on(const event& at, gate_reached reached);
  void on(const event& at, conjunct_ended ended);

private:
  struct engine {
    std::uint32_t running = 0;
    std::uint32_t wait_site = 0;
    evidence source = evidence::hook;
    std::uint64_t lock = 0;
    conjunction_began last_begun{};
  };

  opening* record_of(std::uint32_t context, std::uint16_t on);
  void end_wait(std::uint32_t context);

  log_model model_;
  /// Empty for a log whose contexts are no threads.
  std::vector<engine> engines_;
  id_map<opening> contexts_;
};

} // namespace tscope::eventlog
