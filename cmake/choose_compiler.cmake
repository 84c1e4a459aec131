# optonn is C23, for GCC 16 or Clang 22. Included before project().

# A wheel is built with the compiler that built Python, which is often an old one. So there, take
# the first that will do, starting with that one.
function(compiler_is_supported result compiler)
  execute_process(COMMAND ${compiler} -dM -E -x c /dev/null OUTPUT_VARIABLE macros ERROR_QUIET)
  if(NOT macros MATCHES "__GNUC__ (1[6-9]|[2-9][0-9])|__clang_major__ (2[2-9]|[3-9][0-9])")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(SKBUILD AND NOT CMAKE_C_COMPILER)
  find_program(supported_compiler NAMES $ENV{CC} cc gcc gcc-16 clang-22 VALIDATOR compiler_is_supported)
  if(supported_compiler)
    set(CMAKE_C_COMPILER ${supported_compiler})
  endif()
endif()

function(require_supported_compiler)
  set(oldest_GNU 16)
  set(oldest_Clang 22)
  set(oldest ${oldest_${CMAKE_C_COMPILER_ID}})
  if(NOT oldest OR CMAKE_C_COMPILER_VERSION VERSION_LESS oldest)
    # The leading space stops CMake from wrapping the line.
    message(FATAL_ERROR " optonn needs GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is "
      "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}; set CC, and use a new build folder")
  endif()
endfunction()
