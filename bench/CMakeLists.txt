add_executable(bench-layers layers.c)
target_link_libraries(bench-layers PRIVATE tyto_insides)
