#pragma once

#include "tree/notes.hpp"

namespace tscope::tools {

/// Makes the memory through which the processes of a tree reach its recorder, and sets the variable
/// that leads to it. It lasts as long as we do. Null, with a message, if it cannot be had.
tree::note_box* make_note_box();

} // namespace tscope::tools
