/* Uses every macro of trace.h, as C and as C++, with the flag and without. The exit status is the
 * number of arguments that were evaluated. */
#include <tscope/trace.h>

static int evaluated;

#ifdef WITHOUT_MACROS
#define USE(...) (void)0
#else
#define USE(...) __VA_ARGS__
#endif

#define COUNTED(value) (++evaluated, value)

int main(void) {
  static tscope_context context;
  static tscope_conjunction conjunction;
  static tscope_spark spark;
  static tscope_future future;
  static tscope_gate gate;
  static tscope_lock lock;
  static tscope_spark_counts counts;
  (void)context, (void)conjunction, (void)spark, (void)future, (void)gate, (void)lock, (void)counts;

  USE(TSCOPE_TRACE_START(COUNTED("macros.eventlog")); TSCOPE_TRACE_PAUSE(); TSCOPE_TRACE_RESUME();
      TSCOPE_TRACE_IS_OPEN());
  USE(if (TSCOPE_RECORDS(0)) TSCOPE_TRACE_SNAPSHOT(COUNTED("never.eventlog")));
  USE(TSCOPE_ENGINE_START(); TSCOPE_MAIN_CALL(); TSCOPE_ENGINE_SEARCH(COUNTED(TSCOPE_SEARCH_STEAL));
      TSCOPE_ENGINE_SLEEP());
  USE(TSCOPE_MESSAGE(COUNTED("message")); TSCOPE_MARKER(COUNTED("marker")));
  USE(TSCOPE_SCOPE_BEGIN("literal"); TSCOPE_SCOPE_BEGIN_DYNAMIC(COUNTED("dynamic"));
      TSCOPE_SCOPE_END(); TSCOPE_SCOPE_END());
  USE(TSCOPE_COUNT("one"); TSCOPE_COUNT_BY("many", COUNTED(5U)));
#ifdef __cplusplus
  USE(TSCOPE_SCOPE("block"); TSCOPE_SCOPE_DYNAMIC("block"));
#endif
  USE(TSCOPE_CONTEXT_CREATE(); TSCOPE_CONTEXT_RUN(*COUNTED(&context));
      TSCOPE_CONTEXT_LABEL(context, COUNTED("label")));
  USE(TSCOPE_CONJUNCTION_BEGIN(conjunction, TSCOPE_SITE(COUNTED("site"), "file", 1, "function")));
  USE(TSCOPE_SPARK_CREATE_IN(spark, conjunction); TSCOPE_SPARK_FIZZLE(spark);
      TSCOPE_CONJUNCT_END(conjunction); TSCOPE_CONJUNCTION_END(conjunction));
  USE(TSCOPE_CONJUNCTION_BEGIN(conjunction, 0);
      TSCOPE_SPARK_CREATE_AT(spark, conjunction, TSCOPE_HERE); TSCOPE_CONJUNCT_BEGIN(conjunction));
  USE(TSCOPE_GATE_ARRIVE(gate); TSCOPE_GATE_PASS(gate); TSCOPE_GATE_END(gate));
  USE(TSCOPE_LOCK_WAIT(lock); TSCOPE_LOCK_ACQUIRE(lock, TSCOPE_HERE); TSCOPE_LOCK_RELEASE(lock));
  USE(TSCOPE_FORK(conjunction, spark, TSCOPE_HERE); TSCOPE_TAKE_BACK(conjunction, spark);
      TSCOPE_JOIN(conjunction));
  USE(TSCOPE_SPARK_CREATE(spark); TSCOPE_SPARK_RUN(spark, context); TSCOPE_SPARK_OVERFLOW();
      TSCOPE_SPARK_COUNTERS(counts));
  USE(TSCOPE_FUTURE_CREATE(future, TSCOPE_HERE); TSCOPE_FUTURE_WAIT(future);
      TSCOPE_FUTURE_SET(future));
  USE(TSCOPE_FUTURE_RESUME(future); TSCOPE_FUTURE_READ(future); TSCOPE_FUTURE_END(future));
  USE(TSCOPE_GC_BEGIN(); TSCOPE_GC_PHASE(TSCOPE_GC_WORK); TSCOPE_GC_STATS(0, 1, COUNTED(8), 8);
      TSCOPE_GC_END());
  USE(TSCOPE_HEAP_SIZE(COUNTED(1)); TSCOPE_HEAP_LIVE(1); TSCOPE_HEAP_ALLOCATED(1));
  USE(TSCOPE_CONTEXT_STOP(context, COUNTED(TSCOPE_STOP_BLOCKED)); TSCOPE_CONTEXT_WAKE(context);
      TSCOPE_CONTEXT_RUNNABLE(context));
  USE(TSCOPE_CONTEXT_MIGRATE(context, 0); TSCOPE_CONTEXT_RELEASE(context));
  USE(TSCOPE_THREAD_BLOCK(TSCOPE_STOP_LOCK); TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_POLL, TSCOPE_HERE);
      TSCOPE_THREAD_UNBLOCK(context));
  USE(TSCOPE_OBJECT_WAIT(&lock, context); TSCOPE_OBJECT_WAKE(&lock, 1);
      TSCOPE_OBJECT_RESUME(context, 1));
  USE(TSCOPE_SHARE_BEGIN(TSCOPE_SHARE_DYNAMIC, 8, 1); TSCOPE_SHARE_CHUNK(0));
  USE(if (TSCOPE_RECORDS(TSCOPE_CLASS_GC))++ evaluated);
  USE(TSCOPE_ENGINE_END(); TSCOPE_TRACE_FLUSH(); TSCOPE_TRACE_STOP(COUNTED("done")));
  return evaluated;
}
