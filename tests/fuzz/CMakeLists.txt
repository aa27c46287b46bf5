# An ordinary build only knows how to compile these, which is what clang-tidy needs.
add_library(px_fuzz STATIC EXCLUDE_FROM_ALL fuzz.c)
target_link_libraries(px_fuzz PUBLIC px_test_support)

if(PIXMESH_FUZZ) # tracing comparisons finds a parser's words, but only slows a simulation
  target_compile_options(px_simulator PRIVATE -fno-sanitize-coverage=trace-cmp)
endif()

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE px_fuzz)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_pragma PRIVATE LINKER:--wrap=fork,--defsym=__wrap_fork=decline_to_fork)

set(picture_readers fuzz_picture)
if(PIXMESH_FUZZ)
  list(APPEND picture_readers px_module_png px_module_jpeg px_module_webp px_module_tiff px_module_npz px_module_gif)
endif()
foreach(target ${picture_readers})
  target_sources(${target} PRIVATE small_pictures.c)
  target_link_options(${target} PRIVATE
                      LINKER:--wrap=px_check_size,--defsym=__wrap_px_check_size=allow_only_small_pictures)
endforeach()
