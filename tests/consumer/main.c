#include <tscope/trace.h>

int main(void) {
  TSCOPE_SCOPE_BEGIN("main");
  TSCOPE_MESSAGE("installed");
  TSCOPE_SCOPE_END();
  return 0;
}
