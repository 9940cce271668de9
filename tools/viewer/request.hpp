// What both ts-view and ts-report are asked to show.
#pragma once

#include "common/command.hpp"
#include "common/sweep_folder.hpp"
#include "viewer/changes.hpp"

namespace tscope::viewer {

struct page_request {
  std::string first;
  std::string second;
  std::vector<std::string> source_folders;

  void add_to(tools::command& line, const std::string& help_for_source) {
    line.add_argument("LOG", first, "The log, - for standard input, or the folder of a sweep");
    line.add_optional_argument("LATER", second, "The log of a later run, to show what has changed");
    line.add_option("--source", "FOLDER", help_for_source, [this](const std::string& folder) {
      if (!std::filesystem::is_directory(folder)) throw std::invalid_argument("expected a folder");
      source_folders.push_back(folder);
    });
  }

  /// Of the run that the page draws.
  [[nodiscard]] const std::string& path() const { return second.empty() ? first : second; }

  [[nodiscard]] bool is_of_sweep() const {
    if (second.empty()) return tools::is_sweep(first);
    if (tools::is_sweep(first) || tools::is_sweep(second))
      throw tools::usage_error("two sweeps are compared by ts-scale --against");
    return false;
  }

  /// Empty for one log.
  [[nodiscard]] std::string changes() const {
    return second.empty() ? "" : changes_between(first, second);
  }
};

} // namespace tscope::viewer
