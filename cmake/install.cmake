# The command carries its own libgomp, so that cli/startup.c runs before that reads its settings.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_link_libraries(command PRIVATE -l:libgomp.a)
  target_link_options(command PRIVATE LINKER:--as-needed)
endif()

# The Python wheel takes the command and the library; anything else gets the usual layout.
if(SKBUILD)
  find_package(Python COMPONENTS Interpreter)
  set_target_properties(command PROPERTIES INSTALL_RPATH
    $ORIGIN/../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/optonn)
  install(TARGETS optonn ${modules} DESTINATION optonn COMPONENT python)
  install(TARGETS command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  return()
endif()


include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/optonn)

install(TARGETS optonn EXPORT optonn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS command ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES include/optonn.h TYPE INCLUDE)
install(EXPORT optonn NAMESPACE optonn:: FILE optonn-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(optonn-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/optonn-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/optonn.pc.in optonn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/optonn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
