#include "model/log_facts.hpp"

namespace tscope::eventlog {

log_facts::log_facts(const header& declared) {
  if (declared.is_tscope()) writer_ = writer_kind::tscope;
}

void log_facts::note(const event& each) {
  switch (each.kind) {
  case id_of("runtime_name"): {
    const std::string_view name = value_of<"runtime_name", "text">(each).bytes;
    if (name.starts_with("GHC")) writer_ = writer_kind::ghc;
    if (name.starts_with("mmc")) writer_ = writer_kind::mercury;
    break;
  }
  case id_of("events_lost"):
    events_lost_ += get<"events_lost", "count">(each);
    has_gaps_ = true;
    break;
  case id_of("log_unfinished"): is_unfinished_ = has_gaps_ = true; break;
  case id_of("excerpt"):
  case id_of("overview"):
  case id_of("engine_pause"):
  case id_of("detail_off"): has_gaps_ = true; break;
  default: break;
  }
}

} // namespace tscope::eventlog
