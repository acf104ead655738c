find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED)

# Debian has several builds of OpenBLAS side by side. Only the OpenMP one stays on the calling
# thread inside tyto's parallel loops, so it is named outright where it exists.
set(openmp_blas /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
set(ENV{PKG_CONFIG_PATH} "$ENV{PKG_CONFIG_PATH}:${openmp_blas}/pkgconfig")
pkg_check_modules(BLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
                  lapacke fftw3f sndfile soxr hdf5 libxml-2.0 jansson cairo gdk-pixbuf-2.0
                  libxxhash)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(tyto_dependencies INTERFACE)
target_link_libraries(tyto_dependencies INTERFACE
                      PkgConfig::BLAS PkgConfig::PACKAGES ${CSV_LIBRARY} OpenMP::OpenMP_C m)
