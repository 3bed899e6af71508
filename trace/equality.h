// Declares == and != in a struct, in a form that C++17 takes. The struct's source file, which is
// C++20, has the compiler write the comparison:
//
//   bool Note::operator==(const Note&) const = default;

#ifndef IRTRACE_TRACE_EQUALITY_H_
#define IRTRACE_TRACE_EQUALITY_H_

#define IRTRACE_EQUALITY(Type)                                           \
  bool operator!=(const Type& other) const { return !(*this == other); } \
  bool operator==(const Type& other) const

#endif  // IRTRACE_TRACE_EQUALITY_H_
