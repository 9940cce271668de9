// mpi_job NAME [brief]: ranks whose faults are known. Rank 0 prints a sum. A brief run has a fifth
// of the work.
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int rank;
static int size;
static long sum;
static double scale;

static double milliseconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((noinline)) static void solve(double milliseconds) {
  for (const double until = milliseconds_of(CLOCK_THREAD_CPUTIME_ID) + scale * milliseconds;
       milliseconds_of(CLOCK_THREAD_CPUTIME_ID) < until;)
    for (int step = 0; step < 100000; ++step) __asm__ volatile("");
}

static void add_up(void) {
  long own = rank + 1;
  long all = 0;
  MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD); // the sum's line
  sum += all;
}

/// The last rank has five times the work of each other.
static void uneven(void) {
  for (int round = 0; round < 20; ++round) {
    solve(rank == size - 1 ? 25 : 5);
    add_up();
  }
}

static void hybrid(void) {
  for (int round = 0; round < 20; ++round) {
#pragma omp parallel num_threads(2)
    solve(rank == size - 1 ? 15 : 1);
    add_up();
  }
}

/// Only the rank that has the token works.
static void relay(void) {
  for (int round = 0; round < 20; ++round) {
    if (rank != 0 || round != 0)
      MPI_Recv(&sum, 1, MPI_LONG, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    solve(20);
    ++sum;
    if (rank != size - 1 || round != 19)
      MPI_Send(&sum, 1, MPI_LONG, (rank + 1) % size, 0, MPI_COMM_WORLD);
  }
}

/// The first rank asks again and again whether the last has done.
static void polling(void) {
  for (int round = 0; round < 10; ++round) {
    if (rank == size - 1) {
      solve(20);
      ++sum;
      MPI_Send(&sum, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else if (rank == 0) {
      int has_come = 0;
      while (!has_come)
        MPI_Iprobe(size - 1, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE); // asks
      MPI_Recv(&sum, 1, MPI_LONG, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

/// The sum becomes the nanoseconds for one message.
static void ping_pong(void) {
  const int rounds = 300000;
  const double start = milliseconds_of(CLOCK_MONOTONIC);
  for (int round = 0; round < rounds; ++round) {
    if (rank == 0) MPI_Send(&sum, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&sum, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&sum, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
  }
  sum = (long)((milliseconds_of(CLOCK_MONOTONIC) - start) * 1e6 / (2 * rounds));
}

/// With as many arguments as any call has.
static void exchange(void) {
  const long own = 10L * (rank + 1);
  MPI_Status status;
  MPI_Sendrecv(&own, 1, MPI_LONG, (rank + 1) % size, 7, &sum, 1, MPI_LONG, MPI_ANY_SOURCE, 7,
               MPI_COMM_WORLD, &status);
  sum += status.MPI_SOURCE;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  sum += MPI_Send(&own, 1, MPI_LONG, size, 0, MPI_COMM_WORLD) != MPI_SUCCESS ? 100 : 0;
  MPI_Barrier(MPI_COMM_SELF);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int count, char** arguments) {
  int provided = 0;
  scale = count > 2 ? 0.2 : 1;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(arguments[1], "uneven") == 0) uneven();
  if (strcmp(arguments[1], "hybrid") == 0) hybrid();
  if (strcmp(arguments[1], "relay") == 0) relay();
  if (strcmp(arguments[1], "polling") == 0) polling();
  if (strcmp(arguments[1], "ping-pong") == 0) ping_pong();
  if (strcmp(arguments[1], "exchange") == 0) exchange();
  if (rank == 0) printf("%ld\n", sum);
  return MPI_Finalize();
}
