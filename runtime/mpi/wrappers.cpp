// libtscope-mpi: stands in front of MPI's blocking calls and its tests, in C and in Fortran's three
// bindings.
//
// It needs no header or library of MPI's, since every argument is an integer or a pointer and is
// only passed on. That is to the next definition, so another profiling tool keeps working.
#include "mpi/hooks.hpp"

#include <atomic>
#include <tuple>

namespace {

using tscope::eventlog::mpi_call;
using word = unsigned long;

/// As many as Fortran's MPI_Sendrecv takes.
#define PARAMETERS                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

using mpi_function = int(PARAMETERS);
using cached_address = std::atomic<const void*>;

enum class language : std::uint8_t { c, fortran };

/// Null unless the library is Open MPI. Set as it starts.
constinit cached_address world_of_open_mpi{nullptr};

/// Fortran passes each by its address.
int integer_in(word argument, language from) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return from == language::c ? static_cast<int>(argument) : *reinterpret_cast<const int*>(argument);
}

/// MPICH, and the libraries that share its interface, have a constant for it.
bool is_world(word communicator, language from) {
  constexpr int world_of_mpich = 0x44000000;
  const void* const of_open_mpi = world_of_open_mpi.load(std::memory_order_relaxed);
  if (of_open_mpi == nullptr) return integer_in(communicator, from) == world_of_mpich;
  return from == language::c ? communicator == reinterpret_cast<word>(of_open_mpi)
                             : integer_in(communicator, from) == 0;
}

[[gnu::cold]] const void* look_up(cached_address& next, const char* symbol) {
  world_of_open_mpi = tscope_mpi_hooks_1.first_definition("ompi_mpi_comm_world");
  return next = tscope_mpi_hooks_1.definition_after(&world_of_open_mpi, symbol);
}

constexpr int some_error = 16;

mpi_function* function_for(cached_address& next, const char* symbol) {
  const void* target = next.load(std::memory_order_relaxed);
  if (target == nullptr) target = look_up(next, symbol);
  return reinterpret_cast<mpi_function*>(const_cast<void*>(target));
}

int pass_on(mpi_call call, language from, mpi_function* target, const void* caller,
            const std::array<word, 13>& arguments) {
  const bool meets_all = (call == mpi_call::barrier && is_world(arguments[0], from)) ||
                         (call == mpi_call::allreduce && is_world(arguments[5], from) &&
                          integer_in(arguments[2], from) > 0);
  const bool is_shown = tscope_mpi_hooks_1.begin_call(call, caller, meets_all);
  const int result = std::apply(target, arguments);
  if (is_shown) tscope_mpi_hooks_1.end_call(call);
  return result;
}

/// The argument at `answer` points to whether it found anything.
int pass_on(std::size_t answer, language from, mpi_function* target, const void* caller,
            const std::array<word, 13>& arguments) {
  const int result = std::apply(target, arguments);
  const bool has_answered = from == language::fortran || result == 0;
  if (has_answered && integer_in(arguments.at(answer), language::fortran) == 0)
    tscope_mpi_hooks_1.note_call_in_vain(caller);
  return result;
}

} // namespace

#define WRAP(symbol, what, from)                                                                   \
  extern "C" [[gnu::visibility("default")]] int wrapped_##symbol(PARAMETERS) __asm__(#symbol);     \
  int wrapped_##symbol(PARAMETERS) {                                                               \
    static constinit cached_address next{nullptr};                                                 \
    mpi_function* const target = function_for(next, #symbol);                                      \
    if (target == nullptr) return some_error;                                                      \
    return pass_on(what, language::from, target, __builtin_return_address(0), {ARGUMENTS});        \
  }

#define WRAP_IN_EACH_LANGUAGE(name, call, what)                                                    \
  WRAP(MPI_##name, what, c)                                                                        \
  WRAP(mpi_##call##_, what, fortran)                                                               \
  WRAP(mpi_##call##_f08_, what, fortran)                                                           \
  WRAP(mpi_##call##_f08ts_, what, fortran)

#define WRAP_WAIT(name, call) WRAP_IN_EACH_LANGUAGE(name, call, mpi_call::call)

TSCOPE_MPI_CALLS(WRAP_WAIT)
WRAP_IN_EACH_LANGUAGE(Test, test, 1)
WRAP_IN_EACH_LANGUAGE(Testall, testall, 2)
WRAP_IN_EACH_LANGUAGE(Testany, testany, 3)
WRAP_IN_EACH_LANGUAGE(Testsome, testsome, 2)
WRAP_IN_EACH_LANGUAGE(Iprobe, iprobe, 3)
WRAP_IN_EACH_LANGUAGE(Improbe, improbe, 3)
WRAP_IN_EACH_LANGUAGE(Win_test, win_test, 1)
WRAP_IN_EACH_LANGUAGE(Request_get_status, request_get_status, 1)
