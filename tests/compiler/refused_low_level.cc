// Mistakes with inline PTX, named barriers and matrices that the headers refuse.
#include <dotcompute/dotcompute.hpp>
#include <dotcompute/matrix.hpp>
#include <dotcompute/ptx.hpp>

void mistakes(dc::Item item, int x) {
  const auto same = [](auto a) { return a; };
  // expected-error@* 3 {{must use each operand and no other}}
  dc::ptx<"add.s32 %0, %1, %2;">(same, x);
  dc::ptx<"mov.b32 %0, 1;">(same, x);
  dc::ptx<"mov.b32 %1, %1;">(same, x);
  dc::ptx<"add.s32 %0, %1, %laneid;">(same, x);  // expected-error@* {{write a special register as %%laneid}}
  dc::ptx<"mov.b32 %0, %1;\0">(same, x);         // expected-error@* {{must be printable ASCII}}
  dc::ptx<"mov.b32 %0, %1;">(same, x, x);        // expected-error@* {{takes a portable function, and then the inputs}}
  dc::ptx<"mov.b32 %0, %1;">([](int*) { return 0; }, &x);  // expected-error@* {{ptx must be an integer or a float}}
  dc::ptx<"mov.b32 %0, %1;">([](int) { return true; }, x);  // expected-error@* {{must return void, an integer}}

  item.barrier_sync<0, 32>();    // expected-error@* {{the id of a named barrier is from 1 to 15}}
  item.barrier_arrive<1, 0>();   // expected-error@* {{a named barrier is for 1 to 1,024 items}}
  dc::MatrixA<float> not_small;  // expected-error@* {{the inputs of a matrix product are}}
}
