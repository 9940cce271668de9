#include "dump/ghc_text.hpp"

#include "dump/value_names.hpp"
#include "text/escape.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

void write_filters(text_buffer& out, std::span<const field_value> filters) {
  std::string_view opening = " filtered by ";
  for (const field_value& filter : filters) {
    if (filter.bytes.empty()) continue;
    write_as_utf8(out << std::exchange(opening, ""), filter.bytes);
    out << ", ";
  }
}

void write_plainly(text_buffer& out, const field_value& value) {
  if (width_of(value.declared->type) != 0)
    out << value.number;
  else if (value.declared->type == field_type::cost_centres)
    write_cost_centres(out, value.bytes, ", ");
  else if (value.declared->type == field_type::binary)
    write_dotted(out, value.bytes);
  else
    write_as_utf8(out, value.bytes);
}

std::uint32_t key_of(const event& each) {
  return std::uint32_t{each.id} << 16U | each.engine;
}

} // namespace

ghc_text::ghc_text(const header& declared, text_buffer& out)
    : declared_(&declared), out_(&out),
      has_stack_sizes_(declared.declares(id_of("segments_prune")) ||
                       declared.declares(id_of("ticky_define"))) {
  for (const declared_type& type : declared.types())
    recipes_.push_back(type.schema != nullptr ? compile(*type.schema) : recipe{});
}

ghc_text::recipe ghc_text::compile(const event_type& type) {
  // In the order of `style`.
  constexpr auto style_names =
      std::to_array<std::string_view>({"", "hex", "stop", "set", "list", "tag", "plus_one", "power",
                                       "caf", "breakdown", "filters"});
  recipe result;
  bool is_optional = false;
  std::size_t condition = 0;
  for (std::string_view rest = type.ghc_text(); !rest.empty();) {
    step part{.text = rest.substr(0, rest.find_first_of("{[]"))};
    rest.remove_prefix(part.text.size());
    const char mark = rest.empty() ? '\0' : rest[0];
    if (mark == '{') {
      const std::string_view inside = rest.substr(1, rest.find('}') - 1);
      const std::string_view name = inside.substr(0, inside.find(':'));
      part.field = type.index_of(name);
      part.form = static_cast<style>(
          std::ranges::find(style_names, inside.substr(std::min(name.size() + 1, inside.size()))) -
          style_names.begin());
      if (is_optional)
        condition = part.field + 1;
      else
        result.fields_needed = std::max(result.fields_needed, part.field + 1);
      rest.remove_prefix(inside.size() + 1);
    }
    part.only_with_field = is_optional ? condition : 0;
    result.steps.push_back(part);
    is_optional = mark == '[' || (is_optional && mark != ']');
    rest.remove_prefix(rest.empty() ? 0 : 1);
  }
  return result;
}

void ghc_text::write_header() {
  text_buffer& out = *out_;
  out << "Event Types:\n";
  for (const declared_type& type : declared_->types()) {
    write_as_utf8(out << type.id << ": ", type.description);
    if (type.payload_size == variable_size)
      out << " (size variable)\n";
    else
      out << " (size " << type.payload_size << ")\n";
  }
  out << "\nEvents:\n";
}

void ghc_text::write(const event& each) {
  write_time(each.time);
  known_line& known = known_lines_[(each.id * 67U + each.engine) % 4096];
  if (known.key == key_of(each)) [[likely]]
    *out_ << known.text;
  else
    write_afresh(each, known);
}

inline void ghc_text::write_time(std::uint64_t time) {
  constexpr std::uint64_t millisecond = 1'000'000;
  if (time - millisecond_start_ >= millisecond || millisecond_start_ == 0) [[unlikely]] {
    millisecond_start_ = time - time % millisecond;
    if (millisecond_start_ == 0) {
      *out_ << time;
      return;
    }
    milliseconds_ = short_text(std::to_string(time / millisecond));
  }
  const auto rest = static_cast<std::uint32_t>(time - millisecond_start_);
  *out_ << milliseconds_;
  out_->three_digits(rest / 1000);
  out_->three_digits(rest % 1000);
}

[[gnu::noinline]] void ghc_text::write_afresh(const event& each, known_line& known) {
  text_buffer& out = *out_;
  out << ": ";
  if (each.engine != no_engine) out << "cap " << each.engine << ": ";

  const recipe& parts = recipes_[declared_->shape_of(each.id).index];
  const declared_type& type = declared_->type_for(each.id);
  if (parts.steps.size() == 1 && parts.steps[0].field == max_fields && each.engine != no_engine) {
    const std::string line =
        ": cap " + std::to_string(each.engine) + ": " + std::string(parts.steps[0].text) + '\n';
    if (line.size() <= short_text::capacity) known = {key_of(each), short_text(line)};
  }
  std::size_t count = 0;
  if (parts.fields_needed != 0)
    for_each_field(*type.schema, each.payload(),
                   [&](const field_value& value) { values_[count++] = value; });
  if (parts.steps.empty() || count < parts.fields_needed) {
    write_as_utf8(out, type.description);
  } else {
    for (const step& part : parts.steps) {
      if (count < part.only_with_field) continue;
      out << part.text;
      if (part.field != max_fields) write_value(each, part, std::span(values_).first(count));
    }
  }
  out << '\n';
}

void ghc_text::write_value(const event& each, const step& part,
                           std::span<const field_value> values) {
  text_buffer& out = *out_;
  const field_value& value = values[part.field];
  const auto name_or_number = [&](std::string_view name) {
    name.empty() ? out << value.number : out << name;
  };
  switch (part.form) {
  case style::plain: write_plainly(out, value); break;
  case style::hex: out.hexadecimal(value.number); break;
  case style::stop: write_stop(each); break;
  case style::set:
    out << "Capset"
        << pick({"Unknown", "Custom", "OsProcess", "ClockDomain"},
                value.number < 4 ? value.number : 0);
    break;
  case style::list: write_list(out, value.bytes, write_haskell_string); break;
  case style::plus_one: out << value.number + 1; break;
  case style::power: out << (value.number < 64 ? std::uint64_t{1} << value.number : 0); break;
  case style::caf: out << ((value.number & 1U) != 0 ? " CAF" : ""); break;
  case style::filters: write_filters(out, values.subspan(part.field)); break;
  case style::tag:
    name_or_number(pick({"Ready", "NewPE", "PETIDS", "Finish", "FailPE", "RFork", "Connect",
                         "DataMes", "Head", "Constr", "Part", "Terminate", "Packet"},
                        value.number - 0x50));
    break;
  case style::breakdown:
    name_or_number(pick({"", "cost centre", "module", "closure description", "type description",
                         "retainer", "biography", "closure type", "info table", "era"},
                        value.number));
    break;
  }
}

void ghc_text::write_stop(const event& each) {
  const std::uint16_t status = declared_->status_of(each);
  if (status == static_cast<unsigned>(stop_status::black_hole) &&
      each.size >= type_of<"context_stop">.fixed_payload_size()) {
    *out_ << "blocked on black hole owned by thread " << get<"context_stop", "detail">(each);
    return;
  }
  if (const std::uint32_t size = get<"context_stop", "detail">(each);
      status == static_cast<unsigned>(stop_status::stack_overflow) && size != 0 &&
      has_stack_sizes_) {
    *out_ << "stack overflow, size " << size;
    return;
  }
  // 18 has meant throwTo since markers came, which ghc-events 0.17 does not know.
  const std::string_view eighteen = declared_->declares(id_of("not_ghc_7_8_2"))
                                        ? "blocked in throwTo"
                                        : "waiting for data to be globalised";
  const std::string_view name = pick({"",
                                      "heap overflow",
                                      "stack overflow",
                                      "thread yielding",
                                      "thread blocked",
                                      "thread finished",
                                      "making a foreign call",
                                      "blocked on an MVar",
                                      "blocked on a black hole",
                                      "blocked on I/O read",
                                      "blocked on I/O write",
                                      "blocked on threadDelay",
                                      "blocked in STM retry",
                                      "blocked on asyncDoProc",
                                      "blocked in a foreign call",
                                      "blocked in a foreign call",
                                      "blocked in throwTo",
                                      "thread migrating",
                                      eighteen,
                                      "",
                                      "blocked reading an MVar"},
                                     status);
  *out_ << (name.empty() ? "No stop thread status" : name);
}

} // namespace tscope::eventlog
