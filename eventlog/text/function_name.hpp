#pragma once

#include <string>
#include <string_view>

namespace tscope::eventlog {

/// "sort" for "sort<int*>", and "vector::size" for "vector<int>::size".
std::string without_template_arguments(std::string_view name);

} // namespace tscope::eventlog
