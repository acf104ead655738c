cmake_minimum_required(VERSION 3.22)
project(tyto VERSION 0.1.0 LANGUAGES C)

option(TYTO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TYTO_TESTS "Build the tests" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

# Not -ffast-math: the code tests for NaN, and rounds by adding and subtracting.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=fast -fno-math-errno -fno-trapping-math
                    $<$<C_COMPILER_ID:GNU>:-fcx-limited-range>)
add_compile_definitions(_GNU_SOURCE)
if(TYTO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g -O2)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(tyto_library STATIC ${library_sources})
set_target_properties(tyto_library PROPERTIES OUTPUT_NAME tyto)
target_include_directories(tyto_library PUBLIC include PRIVATE src)
target_compile_definitions(tyto_library PRIVATE TYTO_VERSION="${PROJECT_VERSION}"
                           TYTO_MODELS="${PROJECT_SOURCE_DIR}/models")
set_source_files_properties(src/api/map_model.c PROPERTIES
                            OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/models/map-vogel64.safetensors)
set_source_files_properties(src/api/scene_model.c PROPERTIES
                            OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/models/scene.safetensors)
target_link_libraries(tyto_library PRIVATE tyto_dependencies)

# Kernel files are compiled again for each instruction set, and chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*_kernels.c)
  set(AVX2_flags -mavx2 -mfma)
  set(AVX512_flags ${AVX2_flags} -mavx512f -mavx512dq -mavx512vl -mavx512bw
                   -mprefer-vector-width=512)
  foreach(isa AVX2 AVX512)
    add_library(kernels_${isa} OBJECT ${kernel_sources})
    target_include_directories(kernels_${isa} PRIVATE include src)
    target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags} -fopenmp-simd -DKERNELS_${isa})
    target_sources(tyto_library PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
  endforeach()
endif()

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tyto ${command_sources})
target_link_libraries(tyto PRIVATE tyto_library)

add_subdirectory(tools)

if(TYTO_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
