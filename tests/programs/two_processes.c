// two-processes MEANS: a maker and a waiter take turns, and the maker wakes the waiter by that
// means. Each is a program of its own, and a third only keeps a CPU busy now and then.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { rounds = 10 };
enum { go_in = 20, go_out, done_in, done_out, data_in, data_out };

struct shared {
  sem_t semaphore;
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  pthread_barrier_t barrier;
  int round;
  int set;
  pid_t waiter;
  struct sockaddr_storage address;
  socklen_t length;
};

static const char* means;
static struct shared* shared;
static int lock_file;

static int is(const char* name) {
  return strcmp(means, name) == 0;
}

static long must(long result) {
  if (result >= 0) return result;
  perror(means);
  exit(1); // NOLINT(concurrency-mt-unsafe)
}

static double cpu_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void work(double milliseconds) {
  for (const double until = cpu_milliseconds() + milliseconds; cpu_milliseconds() < until;)
    for (int step = 0; step < 10000; ++step) __asm__ volatile("");
}

static void put(int descriptor) {
  const long one = 1;
  must(write(descriptor, &one, sizeof one));
}

static void take(int descriptor) {
  long word = 0;
  must(read(descriptor, &word, sizeof word)); // the turn
}

static void place(int descriptor, int number) {
  must(dup2((int)must(descriptor), number));
}

static void place_pair(int result, const int* ends, int first) {
  must(result);
  place(ends[0], first);
  place(ends[1], first + 1);
}

static void listen_on(int family, int type) {
  struct sockaddr_in internet = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un local = {AF_UNIX, "socket"};
  place(socket(family, type, 0), data_in);
  must(family == AF_INET ? bind(data_in, (void*)&internet, sizeof internet)
                         : bind(data_in, (void*)&local, sizeof local));
  if (type == SOCK_STREAM) must(listen(data_in, rounds));
  shared->length = sizeof shared->address;
  must(getsockname(data_in, (void*)&shared->address, &shared->length));
}

static int connection(void) {
  const int fresh = (int)must(socket(shared->address.ss_family, SOCK_STREAM, 0));
  must(connect(fresh, (void*)&shared->address, shared->length));
  return fresh;
}

static void set_up(void) {
  int ends[2];
  place_pair(pipe(ends), ends, go_in);
  place_pair(pipe(ends), ends, done_in);
  place_pair(is("socket-pair") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends), ends,
             data_in);
  if (is("eventfd")) {
    place(eventfd(0, 0), data_in);
    place(data_in, data_out);
  }
  if (is("fifo")) must(mkfifo("fifo", 0600));
  if (is("unix")) listen_on(AF_UNIX, SOCK_STREAM);
  if (is("tcp") || is("accept") || is("epoll")) listen_on(AF_INET, SOCK_STREAM);
  if (is("udp")) listen_on(AF_INET, SOCK_DGRAM);
  if (is("system-v")) shared->set = (int)must(semget(IPC_PRIVATE, 1, 0600));
  sem_init(&shared->semaphore, 1, 0);
  pthread_mutexattr_t of_mutex;
  pthread_mutexattr_init(&of_mutex);
  pthread_mutexattr_setpshared(&of_mutex, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&shared->mutex, &of_mutex);
  pthread_condattr_t of_condition;
  pthread_condattr_init(&of_condition);
  pthread_condattr_setpshared(&of_condition, PTHREAD_PROCESS_SHARED);
  pthread_cond_init(&shared->condition, &of_condition);
  pthread_barrierattr_t of_barrier;
  pthread_barrierattr_init(&of_barrier);
  pthread_barrierattr_setpshared(&of_barrier, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared->barrier, &of_barrier, 2);
}

static int is_connected(void) {
  return is("unix") || is("tcp") || is("epoll");
}

static void wake(int round) {
  if (is("condition")) pthread_mutex_lock(&shared->mutex);
  __atomic_store_n(&shared->round, round, __ATOMIC_SEQ_CST);
  if (is("condition") || is("mutex")) pthread_mutex_unlock(&shared->mutex);
  if (is("condition"))
    pthread_cond_signal(&shared->condition);
  else if (is("semaphore"))
    sem_post(&shared->semaphore);
  else if (is("barrier"))
    pthread_barrier_wait(&shared->barrier);
  else if (is("futex"))
    syscall(SYS_futex, &shared->round, FUTEX_WAKE, 1);
  else if (is("system-v"))
    must(semop(shared->set, &(struct sembuf){0, 1, 0}, 1));
  else if (is("flock"))
    flock(lock_file, LOCK_UN);
  else if (is("lockf"))
    must(lockf(lock_file, F_ULOCK, 0));
  else if (is("signal") || is("signalfd"))
    kill(shared->waiter, SIGUSR1);
  else if (is("accept"))
    close(connection());
  else if (is("udp"))
    must(sendto(data_out, "12345678", 8, 0, (void*)&shared->address, shared->length));
  else if (!is("mutex"))
    put(data_out);
}

static void make(void) {
  if (is("fifo")) place(open("fifo", O_RDWR), data_out);
  if (is("udp")) place(socket(AF_INET, SOCK_DGRAM, 0), data_out);
  if (is_connected()) place(connection(), data_out);
  for (int round = 1; round <= rounds; ++round) {
    take(done_in);
    if (is("mutex")) pthread_mutex_lock(&shared->mutex);
    if (is("flock")) flock(lock_file, LOCK_EX);
    if (is("lockf")) must(lockf(lock_file, F_LOCK, 0));
    put(go_out);
    // On a busy machine, the waiter needs time to fall asleep.
    usleep(3000);
    work(3);
    wake(round);
  }
  take(done_in);
}

static void await_descriptor(int set) {
  struct epoll_event event;
  char room[sizeof(struct signalfd_siginfo)];
  if (is("poll")) poll(&(struct pollfd){data_in, POLLIN, 0}, 1, -1);
  if (is("epoll")) epoll_wait(set, &event, 1, -1);
  must(is("accept") ? accept(data_in, NULL, NULL) : read(data_in, room, sizeof room));
}

static void await(int round, const sigset_t* signals, int set) {
  if (is("mutex") || is("condition")) {
    pthread_mutex_lock(&shared->mutex);
    while (shared->round != round) pthread_cond_wait(&shared->condition, &shared->mutex);
    pthread_mutex_unlock(&shared->mutex);
  } else if (is("semaphore")) {
    sem_wait(&shared->semaphore);
  } else if (is("barrier")) {
    pthread_barrier_wait(&shared->barrier);
  } else if (is("futex")) {
    syscall(SYS_futex, &shared->round, FUTEX_WAIT, round - 1, NULL);
  } else if (is("system-v")) {
    must(semop(shared->set, &(struct sembuf){0, -1, 0}, 1));
  } else if (is("flock")) {
    flock(lock_file, LOCK_EX);
    flock(lock_file, LOCK_UN);
  } else if (is("lockf")) {
    must(lockf(lock_file, F_LOCK, 0));
    must(lockf(lock_file, F_ULOCK, 0));
  } else if (is("signal")) {
    sigwaitinfo(signals, NULL);
  } else {
    await_descriptor(set);
  }
}

static void wait_in_turn(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  shared->waiter = getpid();
  if (is("signalfd")) place(signalfd(-1, &signals, 0), data_in);
  if (is("fifo")) place(open("fifo", O_RDWR), data_in);
  if (is_connected()) place(accept(data_in, NULL, NULL), data_in);
  const int set = epoll_create1(0);
  epoll_ctl(set, EPOLL_CTL_ADD, data_in, &(struct epoll_event){EPOLLIN, {.ptr = &signals}});
  put(done_out);
  for (int round = 1; round <= rounds; ++round) {
    take(go_in);
    await(round, &signals, set);
    work(3);
    put(done_out);
  }
}

static void stand_by(void) {
  for (int round = 0; round < 10 * rounds; ++round) {
    work(0.1);
    usleep(500);
  }
}

int main(int count, char** arguments) {
  means = arguments[count - 1];
  lock_file = (int)must(open("shared", O_RDWR | O_CREAT, 0600));
  must(ftruncate(lock_file, sizeof *shared));
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, lock_file, 0);
  if (strcmp(arguments[0], "maker") == 0) make();
  if (strcmp(arguments[0], "waiter") == 0) wait_in_turn();
  if (strcmp(arguments[0], "bystander") == 0) stand_by();
  if (count == 3) return 0;

  set_up();
  const char* const roles[] = {"waiter", "maker", "bystander"};
  for (int role = 0; role < 3; ++role)
    if (fork() == 0) must(execl("/proc/self/exe", roles[role], "of", means, NULL));
  int failures = 0;
  for (int status = 0; wait(&status) > 0;) failures += status != 0;
  if (is("system-v")) semctl(shared->set, 0, IPC_RMID);
  return failures;
}
