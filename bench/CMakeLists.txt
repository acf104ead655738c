add_executable(bench-layers layers.c)
target_link_libraries(bench-layers PRIVATE tyto_insides)

# For `python -m odds`, which fits the weights of src/scene/objects/odds.h.
add_library(bench-odds SHARED odds/record.c odds/replay.c)
target_link_libraries(bench-odds PRIVATE tyto_insides)
set(traced add_to_turn bind_turns follow_turns add_fragments associate remember_cells)
list(TRANSFORM traced PREPEND "LINKER:--wrap=")
target_link_options(bench-odds PRIVATE ${traced}
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(bench-odds PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(bench-call call.c)
target_link_libraries(bench-call PRIVATE tyto::tyto)
