pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
foreach(subject api base bfloat16 clusters dsp fit gradients kernels tracker wiener)
  add_executable(test-${subject} c/test_${subject}.c)
  target_link_libraries(test-${subject} PRIVATE tyto_insides PkgConfig::CMOCKA)
  add_test(NAME ${subject} COMMAND test-${subject})
endforeach()

# tests/python/test_stored.py runs this on the stored models.
add_executable(forward-pass c/forward_pass.c)
target_link_libraries(forward-pass PRIVATE tyto_insides)

# A locale with a decimal comma, whether or not the machine has one.
add_test(NAME locale COMMAND localedef -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/de_DE)
set_tests_properties(locale PROPERTIES FIXTURES_SETUP locale)
set_tests_properties(api PROPERTIES FIXTURES_REQUIRED locale)

# Without libFuzzer, the same programs replay their starting inputs and those that made them fail.
foreach(subject geometry hdf5 labels mesh model samples series)
  add_executable(fuzz-${subject} fuzz/${subject}.c fuzz/harness.c)
  target_link_libraries(fuzz-${subject} PRIVATE tyto_insides)
  if(TYTO_FUZZ)
    target_link_options(fuzz-${subject} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz-${subject} PRIVATE fuzz/replay.c)
  endif()
  file(GLOB corpus CONFIGURE_DEPENDS fuzz/corpus/${subject}/*)
  add_test(NAME corpus-${subject} COMMAND fuzz-${subject} ${corpus})
endforeach()

# The Python tests build these themselves. Here they get the compiler's and the linter's checks.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
add_library(test_programs OBJECT ${programs})
target_include_directories(test_programs PRIVATE ${PROJECT_SOURCE_DIR}/include)
