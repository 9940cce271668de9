// The edges of MPI's messages. Whoever needs a message's data depends on all who have given to it.
// Whoever has waited for another's post depends on that too.
#pragma once

#include "timeline/graph/wake_edges.hpp"
#include "timeline/message_tracker.hpp"

namespace tscope::eventlog::graph {

/// It must see each change of a context before `wake_edges` does.
template <class Consumer> class rank_edges {
public:
  rank_edges(strands<Consumer>& contexts, wake_edges<Consumer>& wakes, unsigned engines,
             bool is_one_job)
      : strands_(&contexts), wakes_(&wakes), messages_(32'768 + 16 * std::size_t{engines}),
        meetings_(engines), is_one_job_(is_one_job) {}

  void on(instant at, const message_posted& posted) {
    context* const self = caught_up(at);
    if (self == nullptr) return;
    auto& its = messages_.add(at.engine, posted);
    wakes_->note_waker(*self, at.time, its.posts[0].by, edge_kind::message);
    wakes_->waits().note_message(at, nullptr, false);
    if ((posted.flags & with_data) == 0) return;
    strands_->emit(
        edge{edge_kind::message, self->head, strands_->number(its.extra.arrivals), !its.has_data});
    its.has_data = true;
  }

  void on(instant at, const message_done& done) {
    const context* const self = caught_up(at);
    if (self == nullptr) return;
    const auto* const its = messages_.take(done);
    const bool needs_data = (done.flags & with_data) != 0;
    const bool has_data = its != nullptr && its->has_data;
    if (needs_data && has_data)
      strands_->emit(edge{edge_kind::message, its->extra.arrivals, self->head});
    const wake_up* const other = its != nullptr ? its->last_post_for(at.engine) : nullptr;
    wake_up* const woken = wakes_->waits().note_message(at, other, needs_data && !has_data);
    if (woken == nullptr) return;
    strands_->emit(edge{edge_kind::message, other->at, strands_->number(woken->at), true});
    strands_->emit(wake_up_sent{other->at, woken->at});
    *woken = {woken->at, other->thread, other->time, nullptr, other->by};
  }

  void on(instant at, meeting_reached reached) {
    on(at, message_posted{meetings_[at.engine] = reached.number, 0, with_data});
    has_meetings_ = true;
  }

  void on(instant at, const context_changed& changed) {
    if (has_meetings_ && changed.context->state == context_state::running &&
        meetings_[at.engine] != 0) [[unlikely]]
      on(at, message_done{std::exchange(meetings_[at.engine], 0), with_data});
  }

private:
  context* caught_up(instant at) {
    context* const self = is_one_job_ ? strands_->last_on(at.engine) : nullptr;
    if (self != nullptr) strands_->catch_up(*self, at.time);
    return self;
  }

  strands<Consumer>* strands_;
  wake_edges<Consumer>* wakes_;
  timeline::message_tracker<wake_up, gate> messages_;
  std::vector<std::uint64_t> meetings_; ///< by engine
  bool has_meetings_ = false;
  bool is_one_job_;
};

} // namespace tscope::eventlog::graph
