// .npy files, to NumPy and back, and printing.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cxx %s -lcotan-tensor -o copy
// RUN: %python %S/Inputs/npy_files.py
// RUN: ./copy columns.npy a.npy half.npy b.npy flags.npy c.npy empty.npy d.npy scalar.npy e.npy \
// RUN:   complex.npy x strings.npy x short.npy x huge.npy x copy x absent.npy x . x \
// RUN:   scalar.npy absent/x.npy scalar.npy /dev/full | FileCheck %s
// RUN: %python %S/Inputs/npy_files.py a.npy b.npy c.npy d.npy e.npy

// CHECK: {{^}}float64[2,3] = {{\[\[}}0, 1, 2], [3, 4, 5]]{{$}}
// CHECK-NEXT: float16[2] = [0.5, -2]
// CHECK-NEXT: bool[2] = [true, false]
// CHECK-NEXT: int8[0,3] = []
// CHECK-NEXT: uint64[] = 18446744073709551615
// CHECK-NEXT: cotan: load_npy: complex.npy is complex64[1], and a Tensor has no such dtype
// CHECK-NEXT: remedy: convert it with NumPy's astype
// CHECK: cotan: load_npy: strings.npy is 'U1'[1], which names no one type of number
// CHECK: cotan: load_npy: short.npy is cut short
// CHECK-NEXT: remedy: write it with numpy.save
// CHECK: cotan: load_npy: huge.npy is float32[4611686018427387904], which has no size that fits in memory
// CHECK: cotan: load_npy: copy is not a .npy file
// CHECK: cotan: load_npy: cannot read absent.npy: No such file or directory
// CHECK: cotan: load_npy: cannot read .: Is a directory
// CHECK: cotan: save_npy: cannot write absent/x.npy: No such file or directory
// CHECK: cotan: save_npy: cannot write /dev/full: No space left on device
#include <cotan/tensor.hpp>

#include <iostream>

int main(int argc, char **argv) {
  for (int i = 1; i + 1 < argc; i += 2) {
    try {
      const cotan::Tensor x = cotan::load_npy(argv[i]);
      cotan::save_npy(argv[i + 1], x);
      std::cout << x << '\n';
    } catch (const cotan::tensor_error &error) {
      std::cout << error.what() << '\n';
    }
  }
}
