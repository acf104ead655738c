# The binaries hold these files' contents, so their licences go into every package.
set(third_party ${PROJECT_BINARY_DIR}/third-party)
file(REMOVE_RECURSE ${third_party})
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/collect-licences ${third_party}
                        ${TYTO_FONTS}/DejaVuSans-Bold.ttf ${linked_archives}
                RESULT_VARIABLE licence_is_missing)
if(licence_is_missing)
  message(WARNING "Before you pass a package of this build on, complete its folder third-party.")
endif()

if(SKBUILD)
  # In a wheel, the library and the command lie in the Python package.
  install(TARGETS tyto_shared LIBRARY DESTINATION tyto)
  install(TARGETS tyto RUNTIME DESTINATION tyto)
  install(PROGRAMS python/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME tyto)
  set_target_properties(tyto tyto_shared PROPERTIES INSTALL_RPATH "${BLAS_LIBRARY_DIRS}")
  install(DIRECTORY ${third_party} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  # Editors learn the keywords and the columns from stubs, which follow from the library's tables.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_custom_target(stubs ALL DEPENDS tyto_shared WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python
                    COMMAND ${CMAKE_COMMAND} -E env TYTO_LIBRARY=$<TARGET_FILE:tyto_shared>
                            ${Python_EXECUTABLE} -B -m tyto._stubs ${PROJECT_BINARY_DIR}/stubs)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/stubs/ DESTINATION tyto)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
# Until version 1, each minor version may change the structures.
set_target_properties(tyto_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(tyto tyto_shared PROPERTIES INSTALL_RPATH "${BLAS_LIBRARY_DIRS}")
target_include_directories(tyto_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
add_library(tyto::tyto ALIAS tyto_shared)

install(TARGETS tyto)
install(TARGETS tyto_shared EXPORT tyto)
install(DIRECTORY include/tyto TYPE INCLUDE)
install(DIRECTORY models DESTINATION ${CMAKE_INSTALL_DATADIR}/tyto PATTERN papers EXCLUDE)
install(FILES README.md CHANGELOG.md NOTICE.md TYPE DOC)
install(FILES NOTICE.md TYPE DOC RENAME copyright) # where Debian looks for it
install(DIRECTORY docs ${third_party} TYPE DOC)
install(FILES scripts/completion.bash RENAME tyto
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tyto)
install(EXPORT tyto FILE tyto-config.cmake NAMESPACE tyto:: DESTINATION ${package_folder})
write_basic_package_version_file(tyto-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tyto-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tyto.pc.in tyto.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tyto.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT tyto.1 DEPENDS tyto scripts/man-page
                     COMMAND ${PROJECT_SOURCE_DIR}/scripts/man-page $<TARGET_FILE:tyto> > tyto.1)
  add_custom_target(man_page ALL DEPENDS tyto.1)
  install(FILES ${PROJECT_BINARY_DIR}/tyto.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tyto project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-openmp")
include(CPack)
