# The library of scene streams alone: no files of results, and so no HDF5, Cairo, XML or audio codecs.
set(left_out "options/(check|map|simulation|training)|api/(check|columns|csm|map|options|scene|score|simulate|train)|input/(open|room_folder|scene_set|set|folds|class_list)")
string(APPEND left_out "|io/(acoupipe|aiaa|audio|h5|media|miracle|photo)|model/map_model|run/(check|csm)|run/scene/(run|analysis|batch|event_log)")
# One pattern would have more groups than the nine that CMake allows.
list(FILTER library_sources EXCLUDE REGEX "/src/(${left_out})(_[a-z]+)?\\.c")
list(FILTER library_sources EXCLUDE REGEX "/src/(io/numeric|map|output|result|train|run/(map|score|simulate))/")
list(APPEND library_sources ${PROJECT_SOURCE_DIR}/src/api/scene_stream.c ${PROJECT_SOURCE_DIR}/src/api/scene_model.c)
add_compile_definitions(TYTO_SMALL)
add_compile_options(-ffunction-sections -fdata-sections)

macro(finish_small_build)
  # What the remaining calls do not reach is dropped, and with it the need for the rest.
  target_link_options(tyto_shared PRIVATE -Wl,--gc-sections -Wl,--no-undefined)
  include(GNUInstallDirs)
  set_target_properties(tyto_shared PROPERTIES INSTALL_RPATH "${BLAS_LIBRARY_DIRS}")
  install(TARGETS tyto_shared)
  install(DIRECTORY include/tyto TYPE INCLUDE)
  add_executable(example-robot examples/robot.c)
  target_include_directories(example-robot PRIVATE include)
  target_link_libraries(example-robot PRIVATE tyto_shared)
endmacro()
