#include <tscope/trace.h>

void plugin_work(void);

void plugin_work(void) {
  TSCOPE_SCOPE_BEGIN("a literal in the plugin");
  TSCOPE_MESSAGE("from the plugin");
  TSCOPE_SCOPE_END();
}
