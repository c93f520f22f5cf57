! Cools a rod for some steps, and returns its heat content squared. It knows nothing of derivatives.
function cooled(u, conductivity, n, steps) result(total) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n, steps
  real(c_double), value :: conductivity
  real(c_double), intent(inout) :: u(n)
  real(c_double) :: total, flux(n - 1)
  integer :: step

  do step = 1, steps
    flux = conductivity * (u(2:) - u(:n - 1))
    u(:n - 1) = u(:n - 1) + flux
    u(2:) = u(2:) - flux
  end do
  total = sum(u**2)
end function
