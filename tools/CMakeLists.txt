add_executable(tyto-batches batches.c)
target_link_libraries(tyto-batches PRIVATE tyto_insides)
add_executable(tyto-voices voices.c)
target_link_libraries(tyto-voices PRIVATE tyto_insides)

# The generator uses so little of the library that it can be linked statically.
add_executable(tyto-batches-static EXCLUDE_FROM_ALL batches.c)
target_include_directories(tyto-batches-static PRIVATE ../src ../include)
target_link_directories(tyto-batches-static PRIVATE ${BLAS_LIBRARY_DIRS})
target_link_libraries(tyto-batches-static PRIVATE -static -s -fopenmp $<TARGET_FILE:tyto_library>
                      jansson xxhash fftw3f lapacke openblas gfortran
                      $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:quadmath> m)
add_dependencies(tyto-batches-static tyto_library)
