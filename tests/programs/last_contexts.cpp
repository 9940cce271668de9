// Linked with the runtime's insides, to start three contexts short of the last number.
#include "trace/shared/shared_state.hpp"

int main() {
  tscope::trace::tracer.contexts_numbered = 0xffffffff - 3;
  for (int each = 0; each < 6; ++each) {
    tscope_context context = TSCOPE_CONTEXT_CREATE();
    TSCOPE_CONTEXT_RUN(context);
    TSCOPE_SCOPE_BEGIN("inside");
    TSCOPE_MESSAGE("working");
    TSCOPE_SCOPE_END();
    TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_FINISHED);
  }
  TSCOPE_SCOPE("outside");
}
