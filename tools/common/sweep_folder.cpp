#include "common/sweep_folder.hpp"

#include "common/measured_log.hpp"

#include <fmt/format.h>

#include <charconv>

namespace tscope::tools {

std::string sweep_log::file_name() const {
  return fmt::format("cores-{}.run-{}.eventlog", cores, round);
}

std::vector<sweep_log> logs_in(const std::filesystem::path& folder) {
  std::vector<sweep_log> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const auto number_after = [&](std::string_view word) {
      unsigned number = 0;
      if (const std::size_t at = name.find(word); at != std::string::npos)
        std::from_chars(name.data() + at + word.size(), name.data() + name.size(), number);
      return number;
    };
    if (const sweep_log log{number_after("cores-"), number_after(".run-")};
        log.cores != 0 && name == log.file_name())
      logs.push_back(log);
  }
  std::ranges::sort(logs);
  return logs;
}

bool is_sweep(const std::filesystem::path& path) {
  std::error_code is_no_folder;
  return std::filesystem::is_directory(path, is_no_folder) && !logs_in(path).empty();
}

eventlog::run_reading read_run(const std::filesystem::path& folder, sweep_log log) {
  const std::string path = folder / log.file_name();
  measured_log measured(path, {}, {{log.cores}, {}, true});
  measured.input().hide_progress();
  measured.measure();
  if (measured.input().report_faults() != exit_status::fine)
    throw eventlog::header_error(path + ": a sweep needs its logs whole");
  const eventlog::run_summary& run = measured.summary();
  if (run.as_cpus == 0) throw std::runtime_error(path + ": ts-scale did not record this log");
  if (!run.ahead)
    throw std::runtime_error(path + " cannot be replayed. " +
                             (run.caveats.empty() ? "It has no work." : run.caveats.front().text));
  eventlog::run_reading reading = eventlog::reading_of(run, log.cores);
  reading.log = log.file_name();
  return reading;
}

eventlog::sweep_runs read_runs(const std::filesystem::path& folder) {
  const std::vector<sweep_log> logs = logs_in(folder);
  if (logs.empty() || logs.front().cores != 1)
    throw std::runtime_error(folder.string() + " is no sweep of ts-scale: it lacks " +
                             sweep_log{1, 1}.file_name());
  eventlog::sweep_runs runs;
  for (const sweep_log each : logs) runs[each.cores].push_back(read_run(folder, each));
  return runs;
}

} // namespace tscope::tools
