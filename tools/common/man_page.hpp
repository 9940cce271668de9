#pragma once

#include <string>
#include <vector>

namespace tscope::tools {

/// What a command says of itself in `--help`.
struct command_description {
  struct parameter {
    std::string names; ///< "-o, --output", or "LOG"
    std::string value_name;
    std::string help;
    bool is_required = false;
    bool is_repeated = false;
  };

  std::string name;
  std::string summary;
  std::string examples;
  std::vector<parameter> parameters;
};

/// The man page in roff. `prose` has the sections that the command does not know, with a line
/// "@OPTIONS@" where its options and examples go.
std::string man_page(const command_description& command, std::string prose);

} // namespace tscope::tools
