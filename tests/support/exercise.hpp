#pragma once

#include <string>

namespace tscope::testing {

/// Takes any bytes through the reader, every format, the validator and the rewriters. Gives the
/// first promise that one of them broke, or nothing.
std::string exercise(std::string_view bytes);

} // namespace tscope::testing
