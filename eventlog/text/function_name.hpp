#pragma once

#include <string>
#include <string_view>

namespace tscope::eventlog {

/// "sort" for "sort<int*>", and "vector::size" for "vector<int>::size".
std::string without_template_arguments(std::string_view name);

/// Without parameters, a type of result or a compiler's suffix: "Hot.price" for "long
/// Hot.price(long)".
std::string without_signature(std::string_view name);

/// Whether it is that, perhaps in a namespace, a class or a package.
bool ends_with_name(std::string_view whole, std::string_view name);

} // namespace tscope::eventlog
