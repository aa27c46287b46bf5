# Builds translator/clang/, and the module that holds the whole translator. Debian's libclang has
# no CMake package, and the one on the default path may be too old to name an operator.
set(clang_homes /usr/lib/llvm-19 /usr/lib64/llvm19 /usr/lib/llvm19 /usr/local/opt/llvm@19)
find_path(PIXMESH_CLANG_INCLUDE clang-c/Index.h HINTS ${clang_homes} PATH_SUFFIXES include)
find_library(PIXMESH_CLANG_LIBRARY NAMES clang-19 clang HINTS ${clang_homes} PATH_SUFFIXES lib lib64)
find_path(PIXMESH_CLANG_RESOURCES include/stddef.h HINTS ${clang_homes} /usr
          PATH_SUFFIXES lib/clang/19 lib64/clang/19 NO_DEFAULT_PATH)
if(NOT PIXMESH_CLANG_INCLUDE OR NOT PIXMESH_CLANG_LIBRARY OR NOT PIXMESH_CLANG_RESOURCES)
  message(FATAL_ERROR "libclang 19 was not found: install libclang-19-dev and "
                      "libclang-common-19-dev, or configure with -DPIXMESH_C_FRONT_END=OFF")
endif()

file(GLOB_RECURSE front_end CONFIGURE_DEPENDS translator/clang/*.c)
add_library(px_clang OBJECT ${front_end})
pixmesh_warnings(px_clang)
target_include_directories(px_clang SYSTEM PRIVATE ${PIXMESH_CLANG_INCLUDE})
set(gcc_version $<IF:$<C_COMPILER_ID:GNU>,${CMAKE_C_COMPILER_VERSION},12.2>)
target_compile_definitions(px_clang PRIVATE PX_CLANG_RESOURCES="${PIXMESH_CLANG_RESOURCES}"
                           PX_GCC_VERSION="${gcc_version}")
target_link_libraries(px_clang PUBLIC px_translator ${PIXMESH_CLANG_LIBRARY})

pixmesh_module(front-end USES px_clang)

# The library's way to that module.
pixmesh_module(image-function SOURCES cli/c_module.c USES px_cli)
