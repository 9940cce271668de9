/* Programs that ts-record could harm: awkward-host MODE. Each exits with 0 if all was as untraced.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static int run_and_join(void* (*body)(void*), void* argument, const pthread_attr_t* attributes) {
  pthread_t thread;
  return pthread_create(&thread, attributes, body, argument) || pthread_join(thread, NULL);
}

static void* nap(void* result) {
  usleep(1);
  return result;
}

static int small_stack(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
  return run_and_join(nap, NULL, &attributes);
}

static void* nap_until_cancelled(void* result) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (int round = 0; round < 3; ++round) usleep(0);
  return result;
}

static int cancel_anywhere(void) {
  for (unsigned round = 0; round < 500; ++round) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, nap_until_cancelled, NULL) != 0) return 1;
    usleep(round % 200);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
  }
  return 0;
}

static int adopt_orphans(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return execl("/proc/self/exe", "awkward-host", "has-no-child", NULL);
}

static int has_no_child(void) {
  return waitpid(-1, NULL, WNOHANG) != -1;
}

static int clear_environment(void) {
  clearenv();
  return fork() != 0 && wait(NULL) < 0;
}

static void exit_now(int signal_number) {
  exit(signal_number != SIGALRM); /* NOLINT(bugprone-signal-handler) */
}

static int exit_in_handler(void) {
  (void)signal(SIGALRM, exit_now);
  ualarm(2000, 0);
  while (prctl(PR_SET_NAME, "renamed") == 0) {
  }
  return 1;
}

static void* die_holding(void* mutex) {
  pthread_mutex_lock(mutex);
  return NULL;
}

static int robust_mutex(void) {
  pthread_mutexattr_t attributes;
  pthread_mutex_t mutex;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
  if (run_and_join(die_holding, &mutex, NULL) || pthread_mutex_lock(&mutex) != EOWNERDEAD) return 1;
  pthread_mutex_unlock(&mutex);
  for (int attempt = 0; attempt < 2; ++attempt)
    if (pthread_mutex_lock(&mutex) != ENOTRECOVERABLE) return 1;
  return 0;
}

static int give_seven(void* unused) {
  return nap(unused) == NULL ? 7 : 0;
}

static int c11_thread(void) {
  thrd_t thread;
  int result = 0;
  return thrd_create(&thread, give_seven, NULL) != thrd_success ||
         thrd_join(thread, &result) != thrd_success || result != 7;
}

/* Counts the signals that it has sent to its group through a child, up to one sent to ts-record
 * alone. */
static int group_signal(void) {
  sigset_t both;
  int count = 0;
  int number = 0;
  sigemptyset(&both);
  sigaddset(&both, SIGRTMIN);
  sigaddset(&both, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &both, NULL);
  const pid_t recorder = getppid();
  if (fork() == 0) _exit(kill(0, SIGRTMIN) || kill(recorder, SIGRTMIN + 1));
  while (sigwait(&both, &number) == 0 && number == SIGRTMIN) ++count;
  return count != 1;
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    int (*run)(void);
  } modes[] = {{"small-stack", small_stack},
               {"cancel-anywhere", cancel_anywhere},
               {"adopt-orphans", adopt_orphans},
               {"has-no-child", has_no_child},
               {"clear-environment", clear_environment},
               {"exit-in-handler", exit_in_handler},
               {"robust-mutex", robust_mutex},
               {"c11-thread", c11_thread},
               {"group-signal", group_signal}};
  for (size_t index = 0; count == 2 && index < sizeof modes / sizeof *modes; ++index)
    if (strcmp(arguments[1], modes[index].name) == 0) return modes[index].run();
  return 2;
}
