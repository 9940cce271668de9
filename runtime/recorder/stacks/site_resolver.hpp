#pragma once

#include "recorder/stacks/address_space.hpp"
#include "trace/shared/names.hpp"

namespace tscope::recorder {

/// Whether it has the form in support/call_site_text.hpp.
bool is_site_of_call(const trace::site_text& site);
/// The same for each such site that is the same call, in whichever process.
std::string identity_of_call(const trace::site_text& site, const address_space& code);

/// The events that define the site as it is.
std::string definition_of(std::uint32_t id, const trace::site_text& site);
/// Those that give it the function, file and line of the program's own call.
std::string resolved_definition_of(std::uint32_t id, trace::site_text site,
                                   const address_space& code);

/// The same for the stack of a thread that sleeps in a system call.
std::string definition_of_sleep(std::uint32_t id, std::span<const code_place> stack);

} // namespace tscope::recorder
