#include "dump/json_lines.hpp"

#include "dump/value_names.hpp"
#include "text/escape.hpp"

namespace tscope::eventlog {
namespace {

void write_hex_string(text_buffer& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  out << '"';
  for (const char each : bytes)
    out << digits[static_cast<unsigned char>(each) / 16U]
        << digits[static_cast<unsigned char>(each) % 16U];
  out << '"';
}

} // namespace

void json_lines::write(const event& each) {
  text_buffer& out = *out_;
  out << R"({"time_ns":)" << each.time << R"(,"engine":)";
  if (each.engine == no_engine)
    out << "null";
  else
    out << each.engine;

  const declared_type& type = declared_->type_for(each.id);
  if (type.schema == nullptr) {
    write_json_string(out << R"(,"event":"unknown","id":)" << each.id << R"(,"description":)",
                      type.description);
    write_hex_string(out << R"(,"payload":)", each.payload());
  } else {
    out << R"(,"event":")" << type.schema->name() << '"';
    if (each.kind == id_of("scope_end")) write_site(state_->scopes().site_ended_by(each));
    for_each_field(*type.schema, each.payload(),
                   [&](const field_value& value) { write_field(each, value); });
  }
  out << "}\n";
}

void json_lines::write_field(const event& each, const field_value& value) {
  text_buffer& out = *out_;
  if (value.declared->type == field_type::name && value.declared->name == "site") {
    write_site(value.number);
    return;
  }
  out << ",\"" << value.declared->name << "\":";
  switch (value.declared->type) {
  case field_type::i64: out << static_cast<std::int64_t>(value.number); break;
  case field_type::status:
    out << declared_->status_of(each) << R"(,"reason":")"
        << state_->its_dialect().name_of_reason(each) << '"';
    break;
  case field_type::use: write_json_string(out, use_name(value.number)); break;
  case field_type::evidence: write_json_string(out, evidence_name(value.number)); break;
  case field_type::binary: write_hex_string(out, value.bytes); break;
  // As numbers, these would be rounded by readers that use doubles.
  case field_type::identity:
  case field_type::address:
    (out << "\"0x").hexadecimal(value.number);
    out << '"';
    break;
  case field_type::cost_centres:
    write_cost_centres(out << '[', value.bytes, ",");
    out << ']';
    break;
  case field_type::text_list: write_list(out, value.bytes, write_json_string); break;
  default:
    if (width_of(value.declared->type) == 0)
      write_json_string(out, value.bytes);
    else
      out << value.number;
  }
}

void json_lines::write_site(std::uint64_t id) {
  *out_ << R"(,"site_id":)" << id << R"(,"site":)";
  if (const std::string* name = state_->strings().find(id))
    write_json_string(*out_, *name);
  else
    *out_ << "null";
}

} // namespace tscope::eventlog
