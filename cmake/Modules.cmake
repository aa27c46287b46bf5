# What a plain run does not need is a module, which io/module.c loads on demand.

# pixmesh_module(NAME SOURCES FILE... USES DEPENDENCY...) makes lib/pixmesh/libNAME.so.0.
function(pixmesh_module name)
  cmake_parse_arguments(MODULE "" "" "SOURCES;USES" ${ARGN})
  set(target px_module_${name})
  add_library(${target} SHARED ${MODULE_SOURCES})
  target_link_libraries(${target} PRIVATE ${MODULE_USES})
  pixmesh_warnings(${target})
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/module.map)
  if(NOT PIXMESH_SANITIZE AND NOT PIXMESH_FUZZ) # clang leaves the sanitizers' symbols to the program
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION 0
    INSTALL_RPATH_USE_LINK_PATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pixmesh)
  add_dependencies(pixmesh ${target})
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmesh NAMELINK_SKIP)
endfunction()

# pixmesh_codec(NAME "PACKAGE..." FILE...) makes the module for one format of image, from io/codecs/.
function(pixmesh_codec name packages)
  pkg_check_modules(CODEC_${name} REQUIRED IMPORTED_TARGET ${packages})
  list(TRANSFORM ARGN PREPEND io/codecs/)
  pixmesh_module(${name} SOURCES ${ARGN} USES px_io PkgConfig::CODEC_${name})
endfunction()

pixmesh_codec(png "libpng>=1.6.32;libexif" png.c exif.c)
pixmesh_codec(jpeg "libjpeg;libexif" jpeg.c exif.c)
pixmesh_codec(webp "libwebpdemux;libexif" webp.c exif.c)
pixmesh_codec(tiff "libtiff-4>=4.5" tiff.c tiff_memory.c)
pixmesh_codec(npz minizip npz.c)
pixmesh_module(gif SOURCES io/codecs/gif.c io/codecs/gif_record.c USES px_film)

# The commands that draw.
foreach(command sweep claims view graph)
  pixmesh_module(${command} SOURCES cli/module.c USES px_cli)
  target_compile_definitions(px_module_${command} PRIVATE PX_COMMAND=px_command_${command})
endforeach()
