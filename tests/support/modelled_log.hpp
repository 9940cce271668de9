// A log in memory, to be played to one observer or consumer alone.
#pragma once

#include "model/run_model.hpp"
#include "reader/time_order.hpp"
#include "timeline/graph/builder.hpp"

namespace tscope::testing {

class modelled_log {
public:
  explicit modelled_log(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class Observer> void play_transitions(Observer& observer) {
    eventlog::run_model model(facts_, 0, observer);
    events_.rewind();
    while (const eventlog::event* each = events_.next()) model.apply(*each);
    model.finish(facts_.end_time());
  }

  template <class Consumer> void play_graph(Consumer& consumer) {
    eventlog::thread_table threads(engines(), true);
    eventlog::graph::builder builder(sites_, threads, clock_, engines(),
                                     {eventlog::most_alive_in(facts_)}, consumer);
    play_transitions(builder);
    builder.finish(facts_.end_time());
  }

  [[nodiscard]] unsigned engines() const { return facts_.engines(); }
  [[nodiscard]] const eventlog::work_clock& clock() const { return clock_; }
  eventlog::site_table& site_names() { return sites_; }
  std::deque<eventlog::site>& sites() { return sites_.all(); }

  const eventlog::site_figures& figures_of(const std::string& title) {
    for (const eventlog::site& each : sites())
      if (each.name.title == title) return each.figures;
    throw std::out_of_range("no site " + title);
  }

private:
  void preview(const eventlog::event& each) {
    facts_.add(each);
    if (each.kind == eventlog::id_of("string") || each.kind == eventlog::id_of("site"))
      sites_.define(each);
  }

  std::string bytes_;
  eventlog::memory_source source_{bytes_};
  eventlog::scanner log_{source_};
  eventlog::log_facts facts_{log_.declared()};
  eventlog::site_table sites_;
  eventlog::work_clock clock_;
  eventlog::time_order events_{log_, {}, [this](const eventlog::event& each) { preview(each); }};
};

} // namespace tscope::testing
