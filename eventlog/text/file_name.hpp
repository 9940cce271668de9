#pragma once

#include <string_view>

namespace tscope {

constexpr std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

} // namespace tscope
