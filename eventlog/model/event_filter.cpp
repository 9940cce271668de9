#include "model/event_filter.hpp"

namespace tscope::eventlog {

text_pattern::text_pattern(const std::string& expression) {
  auto compiled = std::make_unique<regex_t>();
  if (const int error = regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB);
      error != 0) {
    std::array<char, 200> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    throw std::invalid_argument(reason.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* done) {
    regfree(done);
    delete done;
  });
}

bool text_pattern::is_found_in(std::string_view text) const {
  // The bounds let it search past a NUL. The copy ends with one, for regexec's sake.
  regmatch_t bounds{0, static_cast<regoff_t>(text.size())};
  return regexec(compiled_.get(), std::string(text).c_str(), 1, &bounds, REG_STARTEND) == 0;
}

event_filter::event_filter(conditions wanted, const header& declared, const tracker& state)
    : wanted_(std::move(wanted)), declared_(&declared), state_(&state),
      only_time_matters_(wanted_.engines.is_everything() && wanted_.contexts.is_everything() &&
                         wanted_.kinds.is_everything() && !wanted_.pattern) {}

bool event_filter::meets_the_rest(const event& each) const {
  if (!wanted_.engines.has(each.engine) || !wanted_.kinds.has(each.kind)) return false;
  const std::uint32_t running = state_->running_on(each.engine);
  bool has_context =
      wanted_.contexts.is_everything() || (running != 0 && wanted_.contexts.has(running));
  bool has_text = !wanted_.pattern;
  if (has_context && has_text) return true;

  const auto search = [&](std::string_view text) {
    has_text = has_text || (wanted_.pattern && wanted_.pattern->is_found_in(text));
  };
  const auto search_name = [&](std::uint64_t id) {
    if (const std::string* name = state_->strings().find(id)) search(*name);
  };
  const event_type* type = declared_->type_for(each.id).schema;
  if (each.kind == id_of("scope_end")) search_name(state_->scopes().site_ended_by(each));
  if (type == nullptr) {
    search(each.payload());
    return has_context && has_text;
  }
  for_each_field(*type, each.payload(), [&](const field_value& value) {
    if (value.declared->type == field_type::context)
      has_context = has_context || wanted_.contexts.has(value.number);
    else if (value.declared->type == field_type::name)
      search_name(value.number);
    else if (width_of(value.declared->type) == 0)
      search(value.bytes);
  });
  return has_context && has_text;
}

} // namespace tscope::eventlog
