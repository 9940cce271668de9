// Makes a valid log of the rings' events, as `ts-cut` would of the whole run's.
#pragma once

#include "model/time_window.hpp"

#include <functional>
#include <string_view>

namespace tscope::recorder {

/// `raw` is framed as a log, but each engine's events start anywhere before the window, with its
/// reminders. `write` also gets nothing now and then, as a sign of life.
void mend_rings(std::string_view raw, eventlog::time_window window,
                const std::function<void(std::string_view)>& write);

} // namespace tscope::recorder
