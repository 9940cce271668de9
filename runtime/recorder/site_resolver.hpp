#pragma once

#include "module.hpp"
#include "names.hpp"

#include <deque>

namespace tscope::recorder {

/// Passes on the host's definitions. A site whose name is "<module>+0x<address>", and whose file
/// is that module, gets the function, file and line that the module has for the address.
class site_resolver final : public trace::definition_source {
public:
  site_resolver(const trace::shared_definitions& of_host, symbols::module_cache& modules)
      : of_host_(&of_host), modules_(&modules) {}

  std::string_view take_new() override;
  void forget_taken() override { taken_.clear(); }

private:
  void add_resolved(std::string& events, std::uint32_t id, trace::site_text site);

  const trace::shared_definitions* of_host_;
  symbols::module_cache* modules_;
  std::size_t read_ = 0;
  std::deque<std::string> taken_;
};

} // namespace tscope::recorder
