/* Part of <tscope/trace.h>: all that -DPROFILE_PARALLEL changes there. */
#ifndef TSCOPE_DETAIL_TRACE_MODE_H
#define TSCOPE_DETAIL_TRACE_MODE_H

#define TSCOPE_INLINE_ extern __inline__ __attribute__((gnu_inline, always_inline))

/* Inline, so that the compiler counts a literal's bytes. */
TSCOPE_INLINE_ void tscope_message_of_(const char* text) {
  tscope_message(text, text ? __builtin_strlen(text) : 0);
}

/* As a call's result, a macro's value can be ignored without a warning. */
TSCOPE_INLINE_ int tscope_as_int_(int value) {
  return value;
}
TSCOPE_INLINE_ tscope_site tscope_as_site_(tscope_site value) {
  return value;
}
TSCOPE_INLINE_ tscope_context tscope_as_context_(tscope_context value) {
  return value;
}

#ifdef PROFILE_PARALLEL

#define TSCOPE_BUILT_IN_ 1

/* Whether any of these classes is being recorded: a guard for work done only to feed the log. */
#define TSCOPE_RECORDS(classes)                                                                    \
  ((__atomic_load_n(&tscope_classes, __ATOMIC_RELAXED) & (classes)) != 0)

#define TSCOPE_EITHER_(on, call, otherwise) ((on) ? (void)(call) : (void)(otherwise))
#define TSCOPE_VALUE_(type, on, call, otherwise) tscope_as_##type##_((on) ? (call) : (otherwise))

/* The empty strings around `literal` reject any other kind of name. */
#define TSCOPE_LITERAL_SITE_(literal)                                                              \
  __extension__({                                                                                  \
    static tscope_site tscope_cached_;                                                             \
    tscope_site tscope_found_ = __atomic_load_n(&tscope_cached_, __ATOMIC_ACQUIRE);                \
    if (__builtin_expect(tscope_found_ == 0, 0)) {                                                 \
      tscope_found_ = tscope_site_intern("" literal "", __FILE__, __LINE__, __builtin_FUNCTION()); \
      __atomic_store_n(&tscope_cached_, tscope_found_, __ATOMIC_RELEASE);                          \
    }                                                                                              \
    tscope_found_;                                                                                 \
  })

/* In assembly, since a compiler would keep the thread's address across a switch of contexts. */
TSCOPE_INLINE_ uint64_t* tscope_own_counts_(void) { /* NOLINT(modernize-redundant-void-arg) */
  uint64_t* counts = NULL;                          /* NOLINT(modernize-use-nullptr) */
#if defined(__x86_64__)
  __asm__ __volatile__("movq tscope_counts@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0"
                       : "=r"(counts));
#elif defined(__aarch64__)
  uint64_t thread;
  __asm__ __volatile__(
      "adrp %0, :gottprel:tscope_counts\n\tldr %0, [%0, #:gottprel_lo12:tscope_counts]\n\t"
      "mrs %1, tpidr_el0\n\tldr %0, [%1, %0]"
      : "=r"(counts), "=r"(thread));
#endif
  return counts;
}

/* On x86-64 it is one instruction, which a signal handler that counts cannot split. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
TSCOPE_INLINE_ void tscope_add_(uint64_t* count, uint64_t amount) {
#if defined(__x86_64__)
  __asm__ __volatile__("addq %1, %0" : "+m"(*count) : "er"(amount));
#else
  __atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + amount, __ATOMIC_RELAXED);
#endif
}

#define TSCOPE_COUNT_(literal, amount)                                                             \
  __extension__({                                                                                  \
    static uint32_t tscope_cached_;                                                                \
    const uint32_t tscope_slot_ = __atomic_load_n(&tscope_cached_, __ATOMIC_RELAXED);              \
    uint64_t* const tscope_own_ = tscope_own_counts_();                                            \
    if (__builtin_expect(tscope_slot_ != 0 && tscope_own_, 1))                                     \
      tscope_add_(tscope_own_ + tscope_slot_, amount);                                             \
    else if (TSCOPE_RECORDS(TSCOPE_CLASS_COUNTERS))                                                \
      tscope_count_slowly(&tscope_cached_, "" literal "", amount);                                 \
  })

/* From version 22, a pedantic Clang warns of __COUNTER__ wherever a macro uses it. */
#if defined(__clang__) && __clang_major__ >= 22
#define TSCOPE_MAY_COUNT_                                                                          \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define TSCOPE_HAS_COUNTED_ _Pragma("clang diagnostic pop")
#else
#define TSCOPE_MAY_COUNT_
#define TSCOPE_HAS_COUNTED_
#endif

#define TSCOPE_PASTE_(left, right) left##right
#define TSCOPE_GUARD_NAME_(number) TSCOPE_PASTE_(tscope_scope_, number)
#define TSCOPE_UNTIL_BLOCK_ENDS_(begin)                                                            \
  TSCOPE_MAY_COUNT_ const ::tscope::detail::scope_guard TSCOPE_GUARD_NAME_(__COUNTER__)            \
      TSCOPE_HAS_COUNTED_ = ((begin), ::tscope::detail::scope_guard())

#else

/* The dead arm of a conditional keeps the arguments type-checked and "used". */
#define TSCOPE_BUILT_IN_ 0
#define TSCOPE_RECORDS(classes) 0
#define TSCOPE_EITHER_(on, call, otherwise) (0 ? (void)(call) : (void)0)
#define TSCOPE_VALUE_(type, on, call, otherwise)                                                   \
  tscope_as_##type##_((TSCOPE_EITHER_(on, call, 0), otherwise))
#define TSCOPE_LITERAL_SITE_(literal) ((void)sizeof("" literal ""), 0U)
#define TSCOPE_UNTIL_BLOCK_ENDS_(begin) (begin)
#define TSCOPE_COUNT_(literal, amount)                                                             \
  TSCOPE_EITHER_(0, tscope_count_slowly(NULL, "" literal "", amount), 0)

#endif

#define TSCOPE_DO_(on, call) TSCOPE_EITHER_(on, call, 0)
#define TSCOPE_WHEN_(class_name, call) TSCOPE_DO_(TSCOPE_RECORDS(TSCOPE_CLASS_##class_name), call)
#define TSCOPE_OR_FORGET_(call, handle)                                                            \
  TSCOPE_EITHER_(TSCOPE_RECORDS(TSCOPE_CLASS_SPARKS), call, (handle).opaque[0] = 0)

#ifdef __cplusplus
namespace tscope::detail {

struct scope_guard {
  scope_guard() = default;
  scope_guard(const scope_guard&) = delete;
  scope_guard& operator=(const scope_guard&) = delete;
  ~scope_guard() {
    if ((__atomic_load_n(&tscope_classes, __ATOMIC_RELAXED) & TSCOPE_CLASS_SCOPES) != 0)
      tscope_scope_end();
  }
};

} // namespace tscope::detail
#endif

#endif
