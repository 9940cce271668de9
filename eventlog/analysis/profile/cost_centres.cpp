#include "analysis/profile/cost_centres.hpp"

#include "text/library_code.hpp"

#include <charconv>

namespace tscope::eventlog {
namespace {

enum class author : std::uint8_t { system, runtime, library, user };

author author_of(const cost_centre& centre) {
  if (is_library_function(centre.label) || is_library_module(centre.module) ||
      is_library_file(centre.file) || centre.label == "<truncated>")
    return author::system;
  if ((centre.flags & centre_of_runtime) != 0) return author::runtime;
  return (centre.flags & centre_of_library) != 0 ? author::library : author::user;
}

} // namespace

cost_centre centre_defined_by(const event& definition) {
  cost_centre centre{
      std::string(value_of<"cost_centre", "label">(definition).bytes),
      std::string(value_of<"cost_centre", "module">(definition).bytes), "", 0,
      static_cast<std::uint8_t>(value_of<"cost_centre", "flags">(definition).number)};
  // GHC goes on with columns, as in Main.hs:3:1-9 and Main.hs:(3,1)-(5,9).
  const std::string_view location = value_of<"cost_centre", "location">(definition).bytes;
  const std::size_t colon = location.find(':', location.rfind('/') + 1);
  if (colon == std::string_view::npos) return centre;
  const std::string_view rest =
      location.substr(colon + (location.substr(colon).starts_with(":(") ? 2 : 1));
  if (std::from_chars(rest.begin(), rest.end(), centre.line).ec == std::errc{})
    centre.file = location.substr(0, colon);
  return centre;
}

void cost_centre_table::define(const event& definition) {
  constexpr std::size_t max_memory = std::size_t{32} << 20U;
  if ((memory_ += definition.size + sizeof(cost_centre)) <= max_memory)
    by_id_[get<"cost_centre", "id">(definition)] = centre_defined_by(definition);
}

const cost_centre& cost_centre_table::at(std::uint32_t id) const {
  static const cost_centre undefined{"<unknown>", "", "", 0};
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : undefined;
}

bool cost_centre_table::is_own(std::uint32_t id) const {
  // A hook only passes a call on.
  return author_of(at(id)) == author::user && at(id).label != "<tracer>";
}

std::optional<std::uint32_t> cost_centre_table::own_centre_in(const event& sample) const {
  std::optional<std::uint32_t> chosen;
  for_each_centre(sample, [&](std::uint32_t id) {
    if (!chosen || (author_of(at(id)) > author_of(at(*chosen)) && at(id).label != "<tracer>"))
      chosen = id;
  });
  return chosen;
}

std::string cost_centre_table::own_function_in(const event& sample) const {
  const std::optional<std::uint32_t> chosen = own_centre_in(sample);
  return chosen ? without_template_arguments(at(*chosen).label) : "MAIN";
}

} // namespace tscope::eventlog
