! OpenMP from Fortran, whose locks and events have names and layouts of their own.
program locks_and_tasks
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nested
  integer(omp_event_handle_kind) :: event
  integer :: total, each
  interface ! to waiter.h
    subroutine announce() bind(c)
    end subroutine
    subroutine await_other() bind(c)
    end subroutine
  end interface

  total = 0
  call omp_init_lock(lock)
  call omp_init_nest_lock(nested)
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 0) then
    call await_other()
  else
    call announce()
    call omp_set_lock(lock) ! contended
  end if
  call omp_unset_lock(lock)
  !$omp single
  do each = 1, 3
    !$omp task detach(event) depend(inout: total) shared(total, nested)
    call omp_set_nest_lock(nested)
    call omp_set_nest_lock(nested)
    total = 10 * total + each
    call omp_unset_nest_lock(nested)
    call omp_unset_nest_lock(nested)
    !$omp end task
    call omp_fulfill_event(event)
  end do
  !$omp end single
  !$omp end parallel
  print '(i0)', total
end program
