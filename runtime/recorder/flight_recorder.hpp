// Writes the rings as logs: when the host asks, on SIGUSR2, and at the end.
#pragma once

#include "recorder/account_history.hpp"
#include "recorder/kernel_feed.hpp"
#include "recorder/ring_copy.hpp"
#include "trace/output/counter_log.hpp"
#include "trace/output/log_file.hpp"

#include <functional>
#include <optional>

namespace tscope::recorder {

class flight_recorder {
public:
  /// They must outlive it.
  flight_recorder(trace::log_file& file, trace::definition_source& definitions,
                  kernel_feed& kernel);

  /// In place of a pass.
  void serve_requests();

  /// Once no engine can go on: writes the process's own log, and closes it.
  void close(std::uint64_t end_time);

private:
  struct samples {
    std::uint64_t until;
    std::string events;
  };

  void take_definitions();
  void take_accounts(std::optional<std::uint64_t> end);
  bool write_snapshot(const std::string& path);
  std::string numbered_path();
  /// `ending` is why the log ends, or nothing while it goes on.
  void write_log(ring_copy rings, std::optional<std::string_view> ending,
                 const std::function<void(std::string_view)>& write);

  trace::log_file* file_;
  trace::definition_source* source_;
  kernel_feed* kernel_;
  account_history accounts_;
  std::string opening_;
  std::string definitions_;
  std::deque<samples> samples_;
  std::size_t samples_size_ = 0;
  std::uint64_t samples_from_ = 0;
  trace::counter_log counters_;
  unsigned last_number_ = 0;
};

} // namespace tscope::recorder
