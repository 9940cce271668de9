#pragma once

#include "model/tracker.hpp"
#include "reader/header.hpp"
#include "text/text_buffer.hpp"

namespace tscope::eventlog {

/// One aligned line per event: seconds, engine, the event's name, and its fields as name=value.
class plain_text {
public:
  plain_text(const header& declared, const tracker& state, text_buffer& out);

  void write(const event& each);

private:
  void write_time(std::uint64_t time);
  void write_field(const event& each, const field_value& value);
  void write_name(std::uint64_t id);

  const header* declared_;
  const tracker* state_;
  text_buffer* out_;
};

} // namespace tscope::eventlog
