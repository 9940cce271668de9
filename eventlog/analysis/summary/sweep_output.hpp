// What ts-scale prints, and its page repeats.
#pragma once

#include "analysis/sweep/sweep.hpp"
#include "text/json_writer.hpp"

namespace tscope::eventlog {

/// The command, its time and the verdict.
std::string headline_of(const sweep& whole);
/// Such as "1.90-1.95", or nothing if those are one.
std::string range_of(const sweep_point& point);
/// The kinds that take a part worth a column, on any count.
std::vector<loss_kind> kinds_of_loss_in(const sweep& whole);

/// These two end with a line end. The second is all that follows the table of speedups.
std::string text_of(const sweep& whole);
std::string causes_of(const sweep& whole);

/// The members of an object that is open.
void write_sweep(json_writer& json, const sweep& whole);

} // namespace tscope::eventlog
