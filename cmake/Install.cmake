# libpixmesh, what `cmake --install` delivers, and the Debian package.
include(CMakePackageConfigHelpers)

add_library(libpixmesh SHARED $<TARGET_OBJECTS:px_runtime>)
get_target_property(runtime_dependencies px_runtime LINK_LIBRARIES)
target_link_libraries(libpixmesh PRIVATE ${runtime_dependencies})
target_link_options(libpixmesh PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(libpixmesh PRIVATE LINKER:-z,nodelete) # its exit handler outlasts a dlclose
target_include_directories(libpixmesh INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libpixmesh PROPERTIES OUTPUT_NAME pixmesh EXPORT_NAME pixmesh
  VERSION ${PROJECT_VERSION} SOVERSION 0 PUBLIC_HEADER "runtime/pixmesh.h;runtime/pixmesh_nest.h;runtime/pixmesh_cuda.cuh"
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# `pixmesh cc` finds the library from its own place, in the build tree or installed.
configure_file(runtime/pixmesh.h include/pixmesh.h COPYONLY)
configure_file(runtime/pixmesh_nest.h include/pixmesh_nest.h COPYONLY)
configure_file(runtime/pixmesh_cuda.cuh include/pixmesh_cuda.cuh COPYONLY)
file(RELATIVE_PATH libraries_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(px_cli PRIVATE
  PX_LIBRARIES_TO_HEADERS="${libraries_to_headers}"
  PX_LIBRARY_NEEDS=$<IF:$<BOOL:${PIXMESH_SANITIZE}>,"-fsanitize=address$<COMMA>undefined",NULL>)
add_dependencies(pixmesh libpixmesh)

add_executable(count_moves examples/library/count_moves.c)
target_link_libraries(count_moves PRIVATE libpixmesh)
set_target_properties(count_moves PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
pixmesh_warnings(count_moves)

# Paths in these files are relative, so that `--prefix` can be given at install time.
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/pixmesh.pc.in pixmesh.pc @ONLY)
write_basic_package_version_file(pixmeshConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS pixmesh)
install(TARGETS libpixmesh EXPORT pixmesh)
install(EXPORT pixmesh FILE pixmeshConfig.cmake NAMESPACE pixmesh::
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pixmesh)
install(FILES ${PROJECT_BINARY_DIR}/pixmeshConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pixmesh)
install(FILES ${PROJECT_BINARY_DIR}/pixmesh.pc DESTINATION ${pkgconfig_dir})
install(FILES docs/pixmesh.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cli/completion.bash RENAME pixmesh
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN pixmesh.1 EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pixmesh authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has the package run ldconfig
set(CPACK_DEBIAN_PACKAGE_DEPENDS fonts-dejavu-core)
if(PIXMESH_C_FRONT_END)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-19-dev, libc6-dev") # C's headers
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gcc) # for `pixmesh cc`
endif()
include(CPack)
