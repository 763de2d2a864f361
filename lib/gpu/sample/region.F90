! The recipe's OpenACC side, for Fortran.
function recipe_work(count, x, y, keys) result(status) bind(C, name="recipe_work")
  use, intrinsic :: iso_c_binding, only: c_float, c_int
  use openacc
  implicit none
  integer(c_int), value :: count
  real(c_float), intent(inout) :: x(count), y(count), keys(count)
  integer(c_int) :: status, on_device, i

  interface
    subroutine recipe_report_region(on_device) bind(C, name="recipe_report_region")
      import :: c_int
      integer(c_int), value :: on_device
    end subroutine
    function recipe_cuda(count, x, y, keys) result(status) bind(C, name="recipe_cuda")
      import :: c_float, c_int
      integer(c_int), value :: count
      real(c_float) :: x(*), y(*), keys(*)
      integer(c_int) :: status
    end function
  end interface

  on_device = 0
  status = 0
  !$acc data copyin(x) copy(y, keys)
  !$acc parallel loop present(x) copy(on_device) reduction(max:on_device)
  do i = 1, count
    x(i) = x(i) + 1
    if (acc_on_device(acc_device_not_host)) on_device = 1
  end do
  call recipe_report_region(on_device)
#ifdef RECIPE_CUDA
  !$acc host_data use_device(x, y, keys)
  status = recipe_cuda(count, x, y, keys)
  !$acc end host_data
#else
  !$acc parallel loop present(x, y)
  do i = 1, count
    y(i) = y(i) + 3 * x(i)
  end do
#endif
  !$acc end data
end function
