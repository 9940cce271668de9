#include "dump/plain_text.hpp"

#include "dump/value_names.hpp"
#include "text/escape.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::string_view name_column = "                  ";

} // namespace

plain_text::plain_text(const header& declared, const tracker& state, text_buffer& out)
    : declared_(&declared), state_(&state), out_(&out) {}

void plain_text::write(const event& each) {
  text_buffer& out = *out_;
  write_time(each.time);
  if (each.engine == no_engine)
    out << "   -";
  else
    out.right_aligned<4>(each.engine);

  const declared_type& type = declared_->type_for(each.id);
  const std::string_view name = type.schema != nullptr ? type.schema->name() : "unknown";
  out << "  " << name;
  if (each.size != 0 || type.schema == nullptr)
    out << name_column.substr(std::min(name.size(), name_column.size()));
  if (type.schema == nullptr) {
    out << " id=" << each.id << " description=";
    write_quoted(out, type.description);
    out << " payload=";
    write_quoted(out, each.payload());
  } else if (each.size != 0) {
    if (each.kind == id_of("scope_end")) {
      out << " site=";
      write_name(state_->scopes().site_ended_by(each));
    }
    for_each_field(*type.schema, each.payload(),
                   [&](const field_value& value) { write_field(each, value); });
  }
  out << '\n';
}

void plain_text::write_time(std::uint64_t time) {
  constexpr std::uint64_t second = 1'000'000'000;
  out_->right_aligned<4>(time / second);
  *out_ << '.';
  const auto fraction = static_cast<std::uint32_t>(time % second);
  out_->three_digits(fraction / 1'000'000);
  out_->three_digits(fraction / 1000 % 1000);
  out_->three_digits(fraction % 1000);
}

void plain_text::write_field(const event& each, const field_value& value) {
  text_buffer& out = *out_;
  // The status has said what tscope's detail means.
  const bool is_detail =
      each.kind == id_of("context_stop") && value.declared->type == field_type::u32;
  if (is_detail && (value.number == 0 || state_->its_dialect().has_stop_details())) return;

  out << ' ' << value.declared->name << '=';
  const auto name_or_number = [&](std::string_view name) {
    name.empty() ? out << value.number : out << name;
  };
  switch (value.declared->type) {
  case field_type::i64: out << static_cast<std::int64_t>(value.number); break;
  case field_type::cost_centres:
    write_cost_centres(out << '[', value.bytes, ",");
    out << ']';
    break;
  case field_type::address:
  case field_type::identity: (out << "0x").hexadecimal(value.number); break;
  case field_type::status: name_or_number(state_->its_dialect().name_of_reason(each)); break;
  case field_type::use: name_or_number(use_name(value.number)); break;
  case field_type::evidence: name_or_number(evidence_name(value.number)); break;
  case field_type::set_kind: name_or_number(set_kind_name(value.number)); break;
  case field_type::name:
    if (value.declared->name == "id")
      out << value.number;
    else
      write_name(value.number);
    break;
  case field_type::text_list: write_list(out, value.bytes, write_quoted); break;
  default:
    if (width_of(value.declared->type) == 0)
      write_quoted(out, value.bytes);
    else
      out << value.number;
  }
}

void plain_text::write_name(std::uint64_t id) {
  if (const std::string* name = state_->strings().find(id))
    write_quoted(*out_, *name);
  else
    *out_ << '?';
}

} // namespace tscope::eventlog
