// Turns the transitions of a `run_model` into strands and edges. The graph is never in memory as a
// whole: each consumer keeps what it needs of the signals.
#pragma once

#include "timeline/graph/folded_work.hpp"
#include "timeline/graph/rank_edges.hpp"
#include "timeline/graph/team_rounds.hpp"
#include "timeline/graph/wake_edges.hpp"

namespace tscope::eventlog::graph {

template <class Consumer> class builder {
public:
  builder(site_table& sites, thread_table& threads, work_clock& clock, unsigned engines,
          log_properties log, Consumer& consumer)
      : strands_(sites, threads, clock, engines, log, consumer),
        wakes_(strands_, engines, log.has_several_processes), forks_(strands_, engines),
        syncs_(strands_), teams_(strands_, forks_, log.shows_sections),
        ranks_(strands_, wakes_, engines, log.is_one_job), folded_(strands_, forks_, syncs_) {}
  builder(const builder&) = delete;
  builder& operator=(const builder&) = delete;

  template <class Change> [[gnu::always_inline]] void on(instant at, const Change& change) {
    notify(ranks_, at, change);
    notify(wakes_, at, change);
    notify(strands_, at, change);
    notify(teams_, at, change);
    notify(forks_, at, change);
    notify(syncs_, at, change);
    notify(folded_, at, change);
  }

  /// It stands for that much CPU time.
  void note_sample(instant at, std::uint64_t interval, bool is_spinning) {
    strands_.note_sample(at, interval, is_spinning);
  }

  /// Before the model finishes. A window may end inside a team's region.
  void end_regions(std::uint64_t time) { teams_.end_regions(time); }

  [[nodiscard]] const occupancy& cpus() const { return strands_.cpus(); }

  /// After the model has finished.
  void finish(std::uint64_t time) {
    strands_.cpus().advance_to(time);
    strands_.finish();
    forks_.finish();
  }

  /// The context that the engine runs, or that is stopped there to spin. Null if there is none.
  [[nodiscard]] const context* busy_on(std::uint16_t engine) const {
    const context* const last = strands_.last_on(engine);
    return last != nullptr && last->engine == engine &&
                   (last->state == context_state::running ||
                    (last->state == context_state::blocked && last->why == spinning))
               ? last
               : nullptr;
  }

  /// Null if there are too many.
  const lock* lock_with(std::uint64_t id) { return wakes_.lock_with(id); }

  /// Whether it had to leave out sparks, conjunctions, futures or gates.
  [[nodiscard]] bool has_overflowed() const { return strands_.has_overflowed(); }

private:
  strands<Consumer> strands_;
  wake_edges<Consumer> wakes_;
  fork_edges<Consumer> forks_;
  sync_edges<Consumer> syncs_;
  team_rounds<Consumer> teams_;
  rank_edges<Consumer> ranks_;
  folded_work<Consumer> folded_;
};

} // namespace tscope::eventlog::graph
