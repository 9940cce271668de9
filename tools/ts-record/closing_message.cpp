#include "ts-record/closing_message.hpp"

#include "common/command.hpp"
#include "support/log_path.hpp"
#include "text/escape.hpp"
#include "text/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

namespace tscope::tools {
namespace {

std::string short_path(const std::string& path) {
  std::error_code error;
  const std::string here = std::filesystem::current_path(error) / "";
  return path.starts_with(here) && !error ? path.substr(here.size()) : path;
}

std::string size_in_words(const closed_log& log) {
  if (log.processes > 1) return eventlog::with_commas(log.processes) + " processes";
  return eventlog::with_commas(log.threads) + (log.threads == 1 ? " thread" : " threads");
}

void tell_of_survivors(const closed_log& log, bool has_duration) {
  if (log.survivors == 0) return;
  const std::uint64_t unnamed =
      log.survivors - std::min<std::uint64_t>(log.names_of_survivors.size(), log.survivors);
  tell(fmt::format(
      "{}{} outlived the program, and the log lacks the rest of {}; {}--duration would go on",
      fmt::join(log.names_of_survivors, ", "),
      unnamed != 0 ? fmt::format(" and {} more", unnamed) : "",
      log.survivors == 1 ? "its run" : "their runs", has_duration ? "a longer " : ""));
}

} // namespace

void tell_of_log(const std::string& path, const std::optional<closed_log>& log, bool is_ring,
                 bool has_duration) {
  const std::string shown = short_path(path);
  std::error_code error;
  const bool is_file = std::filesystem::is_regular_file(path, error);
  const bool is_gone = !std::filesystem::exists(path, error) || holds_other_data(path.c_str()) ||
                       (is_file && std::filesystem::is_empty(path, error));
  if (!log && is_ring) {
    tell("the recorder died before it wrote the ring, so there is no log");
    return;
  }
  if (is_gone && (!log || log->is_whole))
    tell(shown + " has been removed or overwritten, so the log is lost");
  else if (!log || !log->is_whole)
    tell((is_file && !is_gone ? "only the start of the run is in " : "the log is not whole in ") +
         shown);
  else
    tell(fmt::format("wrote {} ({}, {})", shown, size_in_words(*log),
                     eventlog::brief_time(log->duration_ns)));
  if (log) tell_of_survivors(*log, has_duration);
  if (is_file && !is_gone)
    tell(fmt::format("next: ts-stat {} (or {}ts-view, or threadscope)", eventlog::shell_word(shown),
                     log && log->has_samples ? "ts-prof, " : ""));
}

} // namespace tscope::tools
