/* Spins at one known instruction until it has had 0.2 s of CPU time: fixed-addresses first|nameless
 *
 * Each loop is a single jump, so every sample lands on it. Each caller ends with its call, so its
 * return address is the first byte of the next function. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTION(name, body) \
  ".type " name ", @function\n" name ":\n.cfi_startproc\n" body "\n.cfi_endproc\n.size " name ", . - " name "\n"

__asm__(".text\n"
        FUNCTION("before", "ret")
        FUNCTION("first_byte", "jmp first_byte")
        ".set __an_alias, first_byte\n.globl __an_alias\n"
        ".cfi_startproc\n.Lnameless: jmp .Lnameless\n.cfi_endproc\n"
        ".globl ends_in_call, calls_nameless\n"
        FUNCTION("ends_in_call", "call first_byte")
        FUNCTION("calls_nameless", "call .Lnameless")
        FUNCTION("after", "ret"));
/* clang-format on */

void ends_in_call(void);
void calls_nameless(void);

static void end(int signal_number) {
  _exit(signal_number == SIGPROF ? 0 : 1);
}

int main(int count, char** arguments) {
  const struct itimerval limit = {{0, 0}, {0, 200000}};
  (void)signal(SIGPROF, end);
  setitimer(ITIMER_PROF, &limit, NULL);
  if (count > 1 && strcmp(arguments[1], "first") == 0) ends_in_call();
  calls_nameless();
  return 1;
}
