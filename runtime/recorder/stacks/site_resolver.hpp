#pragma once

#include "recorder/stacks/address_space.hpp"
#include "recorder/stacks/jit_map.hpp"
#include "trace/shared/names.hpp"

namespace tscope::recorder {

/// Whether it has the form in support/call_site_text.hpp.
bool is_site_of_call(const trace::site_text& site);
/// The same for each such site that is the same call, in whichever process.
std::string identity_of_call(const trace::site_text& site, const address_space& code);

/// The events that define the site as it is.
std::string definition_of(std::uint32_t id, const trace::site_text& site);
/// The same, with what its label says of its waits.
std::string definition_by_label(std::uint32_t id, const trace::site_text& site);

struct resolved_site {
  std::string events;
  /// Some of its callers are generated code that has no name yet.
  bool lacks_names = false;
};

/// Those that give it the function, file and line of the program's own call.
resolved_site resolved_definition_of(std::uint32_t id, trace::site_text site,
                                     const address_space& code, const jit_map& generated);

/// The same for the stack of a thread that sleeps in a system call.
resolved_site definition_of_sleep(std::uint32_t id, std::span<const code_place> stack,
                                  const jit_map& generated);

} // namespace tscope::recorder
