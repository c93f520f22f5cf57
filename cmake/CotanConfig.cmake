# find_package(Cotan) gives two targets:
#
#   Cotan::Cotan    derivatives and kernels, for all that active data passes through
#   Cotan::Tensor   <cotan/tensor.hpp>, with any compiler; ask for it alone by COMPONENTS Tensor
#
# Before project(), it also makes Cotan's the compilers, unless others have been named.
get_filename_component(_cotan_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set(_cotan_home "${_cotan_prefix}/lib/cotan")
set(Cotan_C_COMPILER "${_cotan_prefix}/bin/cotan-cc")
set(Cotan_CXX_COMPILER "${_cotan_prefix}/bin/cotan-c++")

if(NOT Cotan_FIND_COMPONENTS)
  set(Cotan_FIND_COMPONENTS Cotan Tensor)
endif()
foreach(_cotan_component IN LISTS Cotan_FIND_COMPONENTS)
  if(NOT _cotan_component MATCHES "^(Cotan|Tensor)$")
    set(Cotan_FOUND FALSE)
    set(Cotan_NOT_FOUND_MESSAGE "There is no component ${_cotan_component}. Choose Cotan or Tensor.")
    return()
  endif()
endforeach()

# The languages whose compiler is a plain Clang, which needs the configuration.
set(_cotan_plain "")
if("Cotan" IN_LIST Cotan_FIND_COMPONENTS)
  foreach(_cotan_language C CXX)
    set(_cotan_compiler CMAKE_${_cotan_language}_COMPILER)
    if(NOT ${_cotan_compiler})
      set(${_cotan_compiler} "${Cotan_${_cotan_language}_COMPILER}" CACHE FILEPATH "")
    endif()
    get_filename_component(_cotan_path "${${_cotan_compiler}}" REALPATH)
    if(_cotan_path MATCHES "cotan-c(c|\\+\\+)$")
      continue()
    endif()
    set(_cotan_kind "${${_cotan_compiler}_ID} ${${_cotan_compiler}_VERSION}")
    if(${_cotan_compiler}_ID AND NOT _cotan_kind MATCHES "^Clang 22\\.")
      set(Cotan_FOUND FALSE)
      string(CONCAT Cotan_NOT_FOUND_MESSAGE
        "Cotan needs Clang 22, but the ${_cotan_language} compiler is ${_cotan_kind}. In a new "
        "build folder, give -D${_cotan_compiler}=${Cotan_${_cotan_language}_COMPILER}, or call "
        "find_package(Cotan) before project().")
      return()
    endif()
    list(APPEND _cotan_plain ${_cotan_language})
  endforeach()
endif()

if("Cotan" IN_LIST Cotan_FIND_COMPONENTS AND NOT TARGET Cotan::Cotan)
  add_library(Cotan::Cotan INTERFACE IMPORTED)
  foreach(_cotan_language IN LISTS _cotan_plain)
    target_compile_options(Cotan::Cotan INTERFACE
      "$<$<COMPILE_LANGUAGE:${_cotan_language}>:--config=${_cotan_home}/cotan.cfg>")
    target_link_options(Cotan::Cotan INTERFACE
      "$<$<LINK_LANGUAGE:${_cotan_language}>:--config=${_cotan_home}/cotan.cfg>")
  endforeach()
endif()

if(NOT TARGET Cotan::Tensor)
  add_library(Cotan::Tensor INTERFACE IMPORTED)
  target_include_directories(Cotan::Tensor INTERFACE "${_cotan_home}/include")
  target_link_libraries(Cotan::Tensor INTERFACE "${_cotan_home}/libcotan-tensor.so")
endif()
