cmake_minimum_required(VERSION 4.4)
include(cmake/choose_compiler.cmake)
project(optonn VERSION 0.1.0 LANGUAGES C)
require_supported_compiler()

option(OPTONN_TESTS "Build the tests" OFF)
option(OPTONN_CUDA "Build the CUDA module, if nvcc is found" ON)
option(OPTONN_MPI "Build the MPI module, if MPI is found" ON)
option(OPTONN_FUZZ "Instrument for libFuzzer; needs Clang" OFF)
option(OPTONN_WERROR "Treat warnings as errors" OFF)
option(OPTONN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(OPTONN_BLAS openblas CACHE STRING "pkg-config name of the CBLAS to link")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Modules are looked for beside the command and the library.
include(GNUInstallDirs)
set(CMAKE_BUILD_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
add_link_options(LINKER:--enable-new-dtags) # so that LD_LIBRARY_PATH comes first

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wvla>"
                    "$<$<COMPILE_LANGUAGE:C>:-fno-math-errno;-fno-trapping-math>")
if(OPTONN_WERROR)
  add_compile_options($<IF:$<COMPILE_LANGUAGE:C>,-Werror,-Werror=all-warnings>)
endif()
if(OPTONN_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all) # builds faster
  add_link_options(-fsanitize=address,undefined)
endif()

if(OPTONN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  ${OPTONN_BLAS} lapacke sleef yaml-0.1 zlib libpng libzip stb libcurl>=7.85 libcrypto
                  libutf8proc libcerf libtiff-4>=4.5 libexif libxxhash)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(internals INTERFACE)
target_include_directories(internals INTERFACE include src)
target_link_libraries(internals INTERFACE OpenMP::OpenMP_C PkgConfig::JANSSON PkgConfig::LIBRARIES
  ${CSV_LIBRARY} ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/backend/cpu/kernels/*.c)
list(REMOVE_ITEM sources ${kernel_sources})
add_library(portable OBJECT ${sources})
target_link_libraries(portable PRIVATE internals)
target_compile_definitions(portable PRIVATE ONN_VERSION="${PROJECT_VERSION}")
set(objects $<TARGET_OBJECTS:portable>)

# The same kernel sources, once for each instruction set.
function(add_kernel_set name)
  add_library(kernels_${name} OBJECT ${kernel_sources})
  target_link_libraries(kernels_${name} PRIVATE internals)
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast -fno-signed-zeros ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:kernels_${name}> PARENT_SCOPE)
endfunction()
add_kernel_set(generic)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT OPTONN_FUZZ)
  target_compile_definitions(portable PRIVATE ONN_HAS_AVX)
  # Generic tuning orders the FFT's loads and stores badly.
  add_kernel_set(avx2 -mavx2 -mfma -mtune=skylake)
  add_kernel_set(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mtune=icelake-server
                 -mprefer-vector-width=512)
endif()

add_library(optonn SHARED ${objects})
target_include_directories(optonn PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(optonn PRIVATE internals)
if(NOT SKBUILD) # a wheel cannot hold links
  set_target_properties(optonn PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()

# For the command, which then runs from anywhere, and for tests of internals.
add_library(optonn_static STATIC ${objects})
target_include_directories(optonn_static PUBLIC include)
target_link_libraries(optonn_static PRIVATE internals)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(command ${command_sources})
target_link_libraries(command PRIVATE optonn_static PkgConfig::JANSSON)
set_target_properties(command PROPERTIES OUTPUT_NAME optonn)

add_executable(bench_rebuild bench/rebuild.c)
target_link_libraries(bench_rebuild PRIVATE optonn_static internals)

include(cmake/modules.cmake)
include(cmake/install.cmake)

if(OPTONN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
