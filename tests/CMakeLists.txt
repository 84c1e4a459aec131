pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE .)
  if(name STREQUAL test_api) # sees only what the shared library exports
    target_link_libraries(${name} PRIVATE optonn PkgConfig::CMOCKA m)
  else()
    target_link_libraries(${name} PRIVATE optonn_static internals PkgConfig::CMOCKA)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  # Tests run side by side, so idle threads must not spin.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "OMP_WAIT_POLICY=passive;OPENBLAS_NUM_THREADS=1;LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/stand-in")
endforeach()

# Built here too, so that the checks of style see them.
foreach(example classify focus)
  add_executable(${example} ../examples/c/${example}.c)
  target_link_libraries(${example} PRIVATE optonn m)
endforeach()

# It takes the CUDA module's name, and is found first through LD_LIBRARY_PATH.
add_library(stand_in_gpu MODULE backend/stand_in_gpu.c)
target_link_libraries(stand_in_gpu PRIVATE internals)
set_target_properties(stand_in_gpu PROPERTIES OUTPUT_NAME optonn-cuda LIBRARY_OUTPUT_DIRECTORY stand-in)

if(OPTONN_FUZZ)
  add_executable(fuzz_readers fuzz/readers.c)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else() # compiled all the same, so that it stays current
  add_library(fuzz_readers OBJECT fuzz/readers.c)
endif()
target_link_libraries(fuzz_readers PRIVATE optonn_static internals)

add_library(faulty_disk MODULE faulty_disk.c)
