/* Winnow for C++17: collected and counted objects. This is the one header that C++ programs
 * include. It holds no collector logic: all of it is a layer over the C calls. */
#ifndef WINNOW_WINNOW_HPP
#define WINNOW_WINNOW_HPP

#include <winnow/cpp/allocator.hpp>
#include <winnow/cpp/array.hpp>
#include <winnow/cpp/control.hpp>
#include <winnow/cpp/function.hpp>
#include <winnow/cpp/hash_map.hpp>
#include <winnow/cpp/make.hpp>
#include <winnow/cpp/member.hpp>
#include <winnow/cpp/ref.hpp>
#include <winnow/cpp/root.hpp>
#include <winnow/cpp/vector.hpp>
#include <winnow/cpp/visitor.hpp>
#include <winnow/cpp/weak.hpp>
#include <winnow/cpp/weak_map.hpp>
#include <winnow/winnow.h>

#endif
