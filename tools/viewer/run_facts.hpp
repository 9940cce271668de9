// All that the page knows of a run before it draws any of it.
#pragma once

#include "analysis/findings/run_summary.hpp"
#include "model/log_facts.hpp"
#include "reader/scanner.hpp"
#include "viewer/annotations.hpp"
#include "viewer/sample_tally.hpp"

namespace tscope::viewer {

struct run_facts {
  const eventlog::log_facts* log;
  const eventlog::run_summary* run;
  /// For each engine, its lines of scopes.
  std::span<const std::uint8_t> depths;
  std::span<const eventlog::fault> faults;
  annotations* notes;
  sample_tally* samples;
  eventlog::site_table* sites;
};

/// These write the members of an object.
void write_name_of_log(eventlog::json_writer& json, const std::string& path);
void write_run_facts(eventlog::json_writer& json, const run_facts& facts);
/// The part of those that follows a selection.
void write_measures(eventlog::json_writer& json, const eventlog::run_summary& run,
                    const sample_tally& samples, const examples_by_lead& examples,
                    std::uint64_t origin);

/// A list with the start, end and engine of each, and whether it is coarse.
void write_legs(eventlog::json_writer& json, std::span<const eventlog::leg> legs,
                std::uint64_t origin);

} // namespace tscope::viewer
