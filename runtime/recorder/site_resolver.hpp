#pragma once

#include "recorder/address_space.hpp"
#include "trace/shared/names.hpp"

namespace tscope::recorder {

/// Passes on the host's definitions. A site of the form in support/call_site_text.hpp gets the
/// function, file and line of the program's own call.
class site_resolver {
public:
  site_resolver(const trace::shared_definitions& of_host, pid_t host)
      : of_host_(&of_host), code_(host, modules_) {
    code_.look_again();
  }

  /// The events for those not given before.
  std::string take_new();

private:
  void add_resolved(std::string& events, std::uint32_t id, trace::site_text site);

  const trace::shared_definitions* of_host_;
  symbols::module_cache modules_;
  address_space code_;
  std::size_t read_ = 0;
};

} // namespace tscope::recorder
