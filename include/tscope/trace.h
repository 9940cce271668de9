/* tscope's tracer, for C99 and C++. docs/trace-api.md is the reference.
 *
 * The macros record only with -DPROFILE_PARALLEL. Without it they evaluate no argument, generate
 * no code and need no library. Call the macros: the functions are here to serve them.
 */
#ifndef TSCOPE_TRACE_H
#define TSCOPE_TRACE_H

#include <stddef.h>
#include <stdint.h>

/* This is C. NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays, performance-enum-size) */

/* Handles. Keep each with the thing that it stands for, under the same synchronisation. The macros
 * take them by address. Zeros mean "not in the log". */
typedef struct tscope_context {
  uint64_t opaque[4];
} tscope_context;
typedef struct tscope_spark {
  uint64_t opaque[3];
} tscope_spark;
typedef struct tscope_conjunction {
  uint64_t opaque[4];
} tscope_conjunction;
typedef struct tscope_future {
  uint64_t opaque[4];
} tscope_future;
typedef struct tscope_gate {
  uint64_t opaque[2];
} tscope_gate;
typedef struct tscope_lock {
  uint64_t opaque[5];
} tscope_lock;

/* A name and a source location, from TSCOPE_HERE or TSCOPE_SITE. It lasts as long as the process.
 */
typedef uint32_t tscope_site;

typedef enum tscope_stop_reason {
  TSCOPE_STOP_YIELD,
  TSCOPE_STOP_BLOCKED,
  TSCOPE_STOP_FINISHED,
  TSCOPE_STOP_JOIN,   /* blocked until other conjuncts end */
  TSCOPE_STOP_FUTURE, /* blocked until a future is set */
  TSCOPE_STOP_LOCK,
  TSCOPE_STOP_SLEEP,
  TSCOPE_STOP_READ,
  TSCOPE_STOP_WRITE,
  TSCOPE_STOP_FOREIGN_CALL,
  TSCOPE_STOP_HEAP_OVERFLOW,
  TSCOPE_STOP_STACK_OVERFLOW,
  TSCOPE_STOP_CONDITION,
  TSCOPE_STOP_RWLOCK,
  TSCOPE_STOP_SEMAPHORE,
  TSCOPE_STOP_BARRIER,
  TSCOPE_STOP_FUTEX,
  TSCOPE_STOP_POLL,
  TSCOPE_STOP_SPIN_LOCK,  /* the CPU time until the next run is no work */
  TSCOPE_STOP_IDLE,       /* a worker has no work, and may spin for some */
  TSCOPE_STOP_OTHER_LOCK, /* a lock whose holds are not logged */
  TSCOPE_STOP_READ_LOCK   /* the reading side of a lock, which only writers hold up */
} tscope_stop_reason;

typedef enum tscope_search {
  TSCOPE_SEARCH_CONTEXT,     /* for a runnable context */
  TSCOPE_SEARCH_LOCAL_SPARK, /* for a spark of the engine's own */
  TSCOPE_SEARCH_STEAL        /* for another engine's spark */
} tscope_search;

/* How a team shares out a piece of work. */
typedef enum tscope_share {
  TSCOPE_SHARE_NONE,    /* the end of one of the next two */
  TSCOPE_SHARE_SINGLE,  /* one member runs it, whichever comes first */
  TSCOPE_SHARE_MASKED,  /* one chosen member runs it */
  TSCOPE_SHARE_STATIC,  /* a loop that is divided beforehand */
  TSCOPE_SHARE_DYNAMIC, /* a loop whose chunks go to whoever asks */
  TSCOPE_SHARE_GUIDED   /* the same, with chunks that shrink */
} tscope_share;

typedef enum tscope_gc_phase {
  TSCOPE_GC_REQUEST_SEQUENTIAL,
  TSCOPE_GC_REQUEST_PARALLEL,
  TSCOPE_GC_ALL_STOPPED, /* from the engine that leads the collection */
  TSCOPE_GC_WORK,
  TSCOPE_GC_IDLE,
  TSCOPE_GC_DONE
} tscope_gc_phase;

/* What happened to sparks on this engine since it last reported. */
typedef struct tscope_spark_counts {
  uint64_t created;
  uint64_t overflowed; /* found no room, and so are not among `created` */
  uint64_t converted;  /* ran in a context of their own */
  uint64_t fizzled;    /* were taken back by their parent */
  uint64_t remaining;  /* are in this engine's pool now */
} tscope_spark_counts;

/* The classes of events, for TSCOPE_RECORDS. */
enum {
  TSCOPE_CLASS_SCHED = 1,
  TSCOPE_CLASS_SPARKS = 2,
  TSCOPE_CLASS_GC = 4,
  TSCOPE_CLASS_MESSAGES = 8,
  TSCOPE_CLASS_SCOPES = 16,
  TSCOPE_CLASS_COUNTERS = 32
};

/* NOLINTEND(modernize-use-using, modernize-avoid-c-arrays, performance-enum-size) */

#if defined(__has_attribute)
#if __has_attribute(noplt)
#define TSCOPE_API_ __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef TSCOPE_API_
#define TSCOPE_API_ __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define TSCOPE_FUNCTION_(declaration) extern "C" TSCOPE_API_ declaration noexcept
#define TSCOPE_NO_CONTEXT_ (tscope_context{})
#else
#define TSCOPE_FUNCTION_(declaration) TSCOPE_API_ declaration
#define TSCOPE_NO_CONTEXT_ ((tscope_context){{0}})
#endif

#ifdef __cplusplus
extern "C" {
#endif
/* The classes that are worth a call. */
extern __attribute__((visibility("default"))) uint32_t tscope_classes;
/* The calling engine's counters, or null. */
extern __thread __attribute__((visibility("default"), tls_model("initial-exec")))
uint64_t* tscope_counts;
#ifdef __cplusplus
}
#endif

TSCOPE_FUNCTION_(int tscope_trace_start(const char* path));
TSCOPE_FUNCTION_(void tscope_trace_stop(const char* reason));
TSCOPE_FUNCTION_(void tscope_trace_pause(void));
TSCOPE_FUNCTION_(void tscope_trace_resume(void));
TSCOPE_FUNCTION_(void tscope_trace_flush(void));
TSCOPE_FUNCTION_(int tscope_trace_snapshot(const char* path));
TSCOPE_FUNCTION_(int tscope_trace_is_open(void));

TSCOPE_FUNCTION_(tscope_site tscope_site_intern(const char* name, const char* file, int line,
                                                const char* function));
TSCOPE_FUNCTION_(void tscope_message(const char* text, size_t size));
TSCOPE_FUNCTION_(void tscope_marker(const char* text));
TSCOPE_FUNCTION_(void tscope_scope_begin(tscope_site site));
TSCOPE_FUNCTION_(void tscope_scope_end(void));
TSCOPE_FUNCTION_(void tscope_count_slowly(uint32_t* cached_slot, const char* name,
                                          uint64_t amount));

TSCOPE_FUNCTION_(int tscope_engine_start(void));
TSCOPE_FUNCTION_(void tscope_engine_end(void));
TSCOPE_FUNCTION_(void tscope_engine_search(tscope_search search));
TSCOPE_FUNCTION_(void tscope_engine_sleep(void));
TSCOPE_FUNCTION_(void tscope_main_call(void));

TSCOPE_FUNCTION_(tscope_context tscope_context_create(void));
TSCOPE_FUNCTION_(void tscope_context_run(tscope_context* context));
TSCOPE_FUNCTION_(void tscope_context_stop(tscope_context* context, tscope_stop_reason reason));
TSCOPE_FUNCTION_(void tscope_context_runnable(tscope_context* context));
TSCOPE_FUNCTION_(void tscope_context_wake(tscope_context* context));
TSCOPE_FUNCTION_(void tscope_context_migrate(tscope_context* context, int engine));
TSCOPE_FUNCTION_(void tscope_context_release(tscope_context* context));
TSCOPE_FUNCTION_(void tscope_context_label(tscope_context* context, const char* label));
TSCOPE_FUNCTION_(tscope_context tscope_thread_block(tscope_stop_reason reason, tscope_site site));
TSCOPE_FUNCTION_(void tscope_thread_unblock(tscope_context* blocked));

TSCOPE_FUNCTION_(int tscope_object_wait(const void* object, tscope_context* blocked));
TSCOPE_FUNCTION_(void tscope_object_resume(tscope_context* blocked, int was_woken));
TSCOPE_FUNCTION_(void tscope_object_wake(const void* object, unsigned count));

TSCOPE_FUNCTION_(void tscope_spark_create(tscope_spark* spark,
                                          const tscope_conjunction* conjunction, tscope_site site));
TSCOPE_FUNCTION_(void tscope_spark_run(const tscope_spark* spark, tscope_context* context));
TSCOPE_FUNCTION_(void tscope_spark_fizzle(const tscope_spark* spark));
TSCOPE_FUNCTION_(void tscope_spark_overflow(void));
TSCOPE_FUNCTION_(void tscope_spark_counters(const tscope_spark_counts* counts));

TSCOPE_FUNCTION_(void tscope_conjunction_begin(tscope_conjunction* conjunction, tscope_site site));
TSCOPE_FUNCTION_(void tscope_conjunct_begin(tscope_conjunction* conjunction));
TSCOPE_FUNCTION_(void tscope_conjunct_end(tscope_conjunction* conjunction));
TSCOPE_FUNCTION_(void tscope_conjunction_end(tscope_conjunction* conjunction));
TSCOPE_FUNCTION_(void tscope_fork(tscope_conjunction* conjunction, tscope_spark* spark,
                                  tscope_site site));
TSCOPE_FUNCTION_(void tscope_take_back(tscope_conjunction* conjunction, const tscope_spark* spark));
TSCOPE_FUNCTION_(void tscope_join(tscope_conjunction* conjunction));

TSCOPE_FUNCTION_(void tscope_share_begin(tscope_share share, uint64_t iterations,
                                         uint64_t chunk_size));
TSCOPE_FUNCTION_(void tscope_share_chunk(uint64_t iterations));

TSCOPE_FUNCTION_(void tscope_future_create(tscope_future* future, tscope_site site));
TSCOPE_FUNCTION_(void tscope_future_set(tscope_future* future));
TSCOPE_FUNCTION_(void tscope_future_read(const tscope_future* future));
TSCOPE_FUNCTION_(void tscope_future_wait(const tscope_future* future));
TSCOPE_FUNCTION_(void tscope_future_resume(const tscope_future* future));
TSCOPE_FUNCTION_(void tscope_future_end(tscope_future* future));

TSCOPE_FUNCTION_(void tscope_gate_arrive(tscope_gate* gate));
TSCOPE_FUNCTION_(void tscope_gate_pass(tscope_gate* gate));
TSCOPE_FUNCTION_(void tscope_gate_end(tscope_gate* gate));

TSCOPE_FUNCTION_(void tscope_lock_wait(tscope_lock* lock));
TSCOPE_FUNCTION_(void tscope_lock_acquire(tscope_lock* lock, tscope_site site));
TSCOPE_FUNCTION_(void tscope_lock_release(tscope_lock* lock));

TSCOPE_FUNCTION_(void tscope_gc_begin(void));
TSCOPE_FUNCTION_(void tscope_gc_enter_phase(tscope_gc_phase phase));
TSCOPE_FUNCTION_(void tscope_gc_stats(unsigned generation, unsigned threads, uint64_t copied,
                                      uint64_t most_copied_by_one));
TSCOPE_FUNCTION_(void tscope_gc_end(void));
TSCOPE_FUNCTION_(void tscope_heap_size(uint64_t bytes));
TSCOPE_FUNCTION_(void tscope_heap_live(uint64_t bytes));
TSCOPE_FUNCTION_(void tscope_heap_allocated(uint64_t bytes));

#include "detail/trace_mode.h"

/* The log. None of these is needed: tracing starts at first use and ends with the process. */
#define TSCOPE_TRACE_START(path) TSCOPE_VALUE_(int, TSCOPE_BUILT_IN_, tscope_trace_start(path), 0)
#define TSCOPE_TRACE_STOP(reason) TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_trace_stop(reason))
#define TSCOPE_TRACE_PAUSE() TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_trace_pause())
#define TSCOPE_TRACE_RESUME() TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_trace_resume())
#define TSCOPE_TRACE_FLUSH() TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_trace_flush())
#define TSCOPE_TRACE_SNAPSHOT(path)                                                                \
  TSCOPE_VALUE_(int, TSCOPE_BUILT_IN_, tscope_trace_snapshot(path), 0)
#define TSCOPE_TRACE_IS_OPEN() TSCOPE_VALUE_(int, TSCOPE_BUILT_IN_, tscope_trace_is_open(), 0)

/* Sites. TSCOPE_SITE copies its strings, and any of them may be null. */
#define TSCOPE_HERE TSCOPE_LITERAL_SITE_("")
#define TSCOPE_SITE(name, file, line, function)                                                    \
  TSCOPE_VALUE_(site, TSCOPE_BUILT_IN_, tscope_site_intern(name, file, line, function), 0U)

/* Messages, markers and scopes. */
#define TSCOPE_MESSAGE(text) TSCOPE_WHEN_(MESSAGES, tscope_message_of_(text))
#define TSCOPE_MARKER(text) TSCOPE_WHEN_(MESSAGES, tscope_marker(text))
#define TSCOPE_SCOPE_BEGIN(literal)                                                                \
  TSCOPE_WHEN_(SCOPES, tscope_scope_begin(TSCOPE_LITERAL_SITE_(literal)))
#define TSCOPE_SCOPE_BEGIN_DYNAMIC(name)                                                           \
  TSCOPE_WHEN_(SCOPES, tscope_scope_begin(                                                         \
                           tscope_site_intern(name, __FILE__, __LINE__, __builtin_FUNCTION())))
#define TSCOPE_SCOPE_END() TSCOPE_WHEN_(SCOPES, tscope_scope_end())
#ifdef __cplusplus
#define TSCOPE_SCOPE(literal) TSCOPE_UNTIL_BLOCK_ENDS_(TSCOPE_SCOPE_BEGIN(literal))
#define TSCOPE_SCOPE_DYNAMIC(name) TSCOPE_UNTIL_BLOCK_ENDS_(TSCOPE_SCOPE_BEGIN_DYNAMIC(name))
#endif

/* Exact counters, for the innermost loop. All uses of one name are one counter. */
#define TSCOPE_COUNT(literal) TSCOPE_COUNT_(literal, 1U)
#define TSCOPE_COUNT_BY(literal, amount) TSCOPE_COUNT_(literal, amount)

/* Engines. TSCOPE_ENGINE_START gives the calling thread's number, or -1. */
#define TSCOPE_ENGINE_START() TSCOPE_VALUE_(int, TSCOPE_RECORDS(~0U), tscope_engine_start(), -1)
#define TSCOPE_ENGINE_END() TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_engine_end())
#define TSCOPE_ENGINE_SEARCH(search) TSCOPE_WHEN_(SCHED, tscope_engine_search(search))
#define TSCOPE_ENGINE_SLEEP() TSCOPE_WHEN_(SCHED, tscope_engine_sleep())
#define TSCOPE_MAIN_CALL() TSCOPE_WHEN_(SCHED, tscope_main_call())

/* Contexts. */
#define TSCOPE_CONTEXT_CREATE()                                                                    \
  TSCOPE_VALUE_(context, TSCOPE_RECORDS(TSCOPE_CLASS_SCHED), tscope_context_create(),              \
                TSCOPE_NO_CONTEXT_)
#define TSCOPE_CONTEXT_RUN(context) TSCOPE_WHEN_(SCHED, tscope_context_run(&(context)))
#define TSCOPE_CONTEXT_STOP(context, reason)                                                       \
  TSCOPE_WHEN_(SCHED, tscope_context_stop(&(context), reason))
#define TSCOPE_CONTEXT_RUNNABLE(context) TSCOPE_WHEN_(SCHED, tscope_context_runnable(&(context)))
#define TSCOPE_CONTEXT_WAKE(context) TSCOPE_WHEN_(SCHED, tscope_context_wake(&(context)))
#define TSCOPE_CONTEXT_MIGRATE(context, engine)                                                    \
  TSCOPE_WHEN_(SCHED, tscope_context_migrate(&(context), engine))
#define TSCOPE_CONTEXT_RELEASE(context) TSCOPE_WHEN_(SCHED, tscope_context_release(&(context)))
#define TSCOPE_CONTEXT_LABEL(context, label)                                                       \
  TSCOPE_WHEN_(SCHED, tscope_context_label(&(context), label))

/* Stops whatever context the calling thread runs, until TSCOPE_THREAD_UNBLOCK gets the result. */
#define TSCOPE_THREAD_BLOCK(reason) TSCOPE_THREAD_BLOCK_AT(reason, 0U)
#define TSCOPE_THREAD_BLOCK_AT(reason, site)                                                       \
  TSCOPE_VALUE_(context, TSCOPE_RECORDS(TSCOPE_CLASS_SCHED), tscope_thread_block(reason, site),    \
                TSCOPE_NO_CONTEXT_)
#define TSCOPE_THREAD_UNBLOCK(blocked) TSCOPE_WHEN_(SCHED, tscope_thread_unblock(&(blocked)))

/* For a waker that knows an address, such as a futex's, and not who sleeps on it. WAIT and RESUME
 * come between a thread's BLOCK and UNBLOCK, and WAKE before the call that wakes it. */
#define TSCOPE_OBJECT_WAIT(object, blocked)                                                        \
  TSCOPE_VALUE_(int, TSCOPE_RECORDS(TSCOPE_CLASS_SCHED), tscope_object_wait(object, &(blocked)), 0)
#define TSCOPE_OBJECT_RESUME(blocked, was_woken)                                                   \
  TSCOPE_DO_(TSCOPE_BUILT_IN_, tscope_object_resume(&(blocked), was_woken))
#define TSCOPE_OBJECT_WAKE(object, count) TSCOPE_WHEN_(SCHED, tscope_object_wake(object, count))

/* Sparks. TSCOPE_SPARK_RUN also runs the context, and logs a steal if the spark is another
 * engine's. */
#define TSCOPE_SPARK_CREATE(spark) TSCOPE_OR_FORGET_(tscope_spark_create(&(spark), NULL, 0U), spark)
#define TSCOPE_SPARK_CREATE_IN(spark, conjunction) TSCOPE_SPARK_CREATE_AT(spark, conjunction, 0U)
#define TSCOPE_SPARK_CREATE_AT(spark, conjunction, site)                                           \
  TSCOPE_OR_FORGET_(tscope_spark_create(&(spark), &(conjunction), site), spark)
#define TSCOPE_SPARK_RUN(spark, context)                                                           \
  TSCOPE_DO_(TSCOPE_RECORDS(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS),                             \
             tscope_spark_run(&(spark), &(context)))
#define TSCOPE_SPARK_FIZZLE(spark) TSCOPE_WHEN_(SPARKS, tscope_spark_fizzle(&(spark)))
#define TSCOPE_SPARK_OVERFLOW() TSCOPE_WHEN_(SPARKS, tscope_spark_overflow())
#define TSCOPE_SPARK_COUNTERS(counts)                                                              \
  TSCOPE_DO_(TSCOPE_RECORDS(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS),                             \
             tscope_spark_counters(&(counts)))

/* Conjunctions. */
#define TSCOPE_CONJUNCTION_BEGIN(conjunction, site)                                                \
  TSCOPE_OR_FORGET_(tscope_conjunction_begin(&(conjunction), site), conjunction)
#define TSCOPE_CONJUNCT_BEGIN(conjunction)                                                         \
  TSCOPE_WHEN_(SPARKS, tscope_conjunct_begin(&(conjunction)))
#define TSCOPE_CONJUNCT_END(conjunction) TSCOPE_WHEN_(SPARKS, tscope_conjunct_end(&(conjunction)))
#define TSCOPE_CONJUNCTION_END(conjunction)                                                        \
  TSCOPE_WHEN_(SPARKS, tscope_conjunction_end(&(conjunction)))

/* Pairs of the above that share one reading of the clock: CONJUNCTION_BEGIN and SPARK_CREATE_IN;
 * CONJUNCT_END and SPARK_FIZZLE; CONJUNCT_END and CONJUNCTION_END. */
#define TSCOPE_FORK(conjunction, spark, site)                                                      \
  TSCOPE_EITHER_(TSCOPE_RECORDS(TSCOPE_CLASS_SPARKS), tscope_fork(&(conjunction), &(spark), site), \
                 (conjunction).opaque[0] = (spark).opaque[0] = 0)
#define TSCOPE_TAKE_BACK(conjunction, spark)                                                       \
  TSCOPE_WHEN_(SPARKS, tscope_take_back(&(conjunction), &(spark)))
#define TSCOPE_JOIN(conjunction) TSCOPE_WHEN_(SPARKS, tscope_join(&(conjunction)))

/* The loops and sections of a team, whose members are the conjuncts of one conjunction. */
#define TSCOPE_SHARE_BEGIN(share, iterations, chunk_size)                                          \
  TSCOPE_WHEN_(SPARKS, tscope_share_begin(share, iterations, chunk_size))
#define TSCOPE_SHARE_CHUNK(iterations) TSCOPE_WHEN_(SPARKS, tscope_share_chunk(iterations))

/* Futures. A reader logs either READ, or WAIT and then RESUME. */
#define TSCOPE_FUTURE_CREATE(future, site)                                                         \
  TSCOPE_OR_FORGET_(tscope_future_create(&(future), site), future)
#define TSCOPE_FUTURE_SET(future) TSCOPE_WHEN_(SPARKS, tscope_future_set(&(future)))
#define TSCOPE_FUTURE_READ(future) TSCOPE_WHEN_(SPARKS, tscope_future_read(&(future)))
#define TSCOPE_FUTURE_WAIT(future) TSCOPE_WHEN_(SPARKS, tscope_future_wait(&(future)))
#define TSCOPE_FUTURE_RESUME(future) TSCOPE_WHEN_(SPARKS, tscope_future_resume(&(future)))
#define TSCOPE_FUTURE_END(future) TSCOPE_WHEN_(SPARKS, tscope_future_end(&(future)))

/* Gates: what a context did before it arrived comes before what any does after it passes. A gate
 * starts as zeros. */
#define TSCOPE_GATE_ARRIVE(gate) TSCOPE_WHEN_(SPARKS, tscope_gate_arrive(&(gate)))
#define TSCOPE_GATE_PASS(gate) TSCOPE_WHEN_(SPARKS, tscope_gate_pass(&(gate)))
#define TSCOPE_GATE_END(gate) TSCOPE_WHEN_(SPARKS, tscope_gate_end(&(gate)))

/* Locks. WAIT comes before the stop of a context that finds one taken, ACQUIRE once a context has
 * it, and RELEASE before it lets go. A lock starts as zeros, and records nothing before a WAIT. */
#define TSCOPE_LOCK_WAIT(lock) TSCOPE_WHEN_(SCHED, tscope_lock_wait(&(lock)))
#define TSCOPE_LOCK_ACQUIRE(lock, site) TSCOPE_WHEN_(SCHED, tscope_lock_acquire(&(lock), site))
#define TSCOPE_LOCK_RELEASE(lock) TSCOPE_WHEN_(SCHED, tscope_lock_release(&(lock)))

/* Garbage collection and the heap. */
#define TSCOPE_GC_BEGIN() TSCOPE_WHEN_(GC, tscope_gc_begin())
#define TSCOPE_GC_PHASE(phase) TSCOPE_WHEN_(GC, tscope_gc_enter_phase(phase))
#define TSCOPE_GC_STATS(generation, threads, copied, most_copied_by_one)                           \
  TSCOPE_WHEN_(GC, tscope_gc_stats(generation, threads, copied, most_copied_by_one))
#define TSCOPE_GC_END() TSCOPE_WHEN_(GC, tscope_gc_end())
#define TSCOPE_HEAP_SIZE(bytes) TSCOPE_WHEN_(GC, tscope_heap_size(bytes))
#define TSCOPE_HEAP_LIVE(bytes) TSCOPE_WHEN_(GC, tscope_heap_live(bytes))
#define TSCOPE_HEAP_ALLOCATED(bytes) TSCOPE_WHEN_(GC, tscope_heap_allocated(bytes))

#endif
