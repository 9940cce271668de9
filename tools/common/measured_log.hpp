#pragma once

#include "analysis/findings/run_summary.hpp"
#include "analysis/run/run_meter.hpp"
#include "common/log_input.hpp"
#include "common/options.hpp"
#include "reader/read_ahead.hpp"

namespace tscope::tools {

/// A log, and what ts-stat says of it.
class measured_log {
public:
  measured_log(const std::string& path, window_request asked, eventlog::forecast_request request)
      : input_(path, log_input::access::repeated), asked_(std::move(asked)),
        request_(std::move(request)) {}

  /// The first pass, which shows `look` every event in any order.
  template <class Look> void preview(Look look) {
    events_ = &input_.sort([&](const eventlog::event& each) {
      meter_.preview(each);
      look(each);
    });
    window_ = input_.place(asked_);
    meter_.start(input_.facts(), window_);
  }

  /// The second pass. Another thread calls `watch(event)` meanwhile, up to the window's end.
  template <class Watch> void measure(Watch watch) {
    const std::uint64_t end = window_.to;
    eventlog::read_ahead(
        *events_, [&](const eventlog::event& each) { return meter_.add(each); },
        [&](const eventlog::event& each) {
          if (each.time < end) watch(each);
        });
    try {
      summary_ = eventlog::run_summary(meter_.finish(), request_);
    } catch (const std::invalid_argument& error) {
      throw usage_error(error.what());
    }
  }

  /// Both passes.
  void measure() {
    const auto nothing_more = [](const eventlog::event&) {};
    preview(nothing_more);
    measure(nothing_more);
  }

  /// As it was asked for, so it may have no end. After `preview`.
  [[nodiscard]] eventlog::time_window window() const { return window_; }
  log_input& input() { return input_; }
  eventlog::run_meter& meter() { return meter_; }
  /// After `measure`.
  [[nodiscard]] const eventlog::run_summary& summary() const { return summary_; }

private:
  log_input input_;
  window_request asked_;
  eventlog::time_window window_;
  eventlog::forecast_request request_;
  eventlog::run_meter meter_;
  eventlog::time_order* events_ = nullptr;
  eventlog::run_summary summary_;
};

} // namespace tscope::tools
