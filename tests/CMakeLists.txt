pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Debian's OpenCV and NumPy belong to the system's Python, whichever one comes first on the PATH.
set(PIXMESH_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has cv2 and numpy")

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(px_test_support STATIC ${support})
target_link_libraries(px_test_support PUBLIC px_study px_translator PkgConfig::CMOCKA)

add_subdirectory(fuzz)

function(pixmesh_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Tests run side by side, so threads that spin while they wait would only be in the way.
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT
    "PIXMESH=$<TARGET_FILE:pixmesh>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support;OMP_WAIT_POLICY=passive;LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt:print_suppressions=0")
  # ASan guesses where a loaded module's thread-local variables are, and crashes when it is wrong.
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=intercept_tls_get_addr=0)
endfunction()

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c */test_*.py)
if(NOT PIXMESH_C_FRONT_END)
  list(FILTER tests EXCLUDE REGEX "^translator/|test_translate|test_compiler")
endif()
if(NOT PIXMESH_WINDOW)
  list(REMOVE_ITEM tests viewer/test_window.py)
endif()
foreach(test ${tests})
  string(REGEX REPLACE "/test_(.*)\\.(c|py)$" "_\\1" name ${test})
  set(command ${PIXMESH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${test})
  if(test MATCHES "\\.c$")
    add_executable(${name} ${test})
    target_link_libraries(${name} PRIVATE px_test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    set(command ${name})
  endif()

  if(name MATCHES "^simulator_(engines|native)$") # once for each vector level
    foreach(level baseline avx2 avx512)
      pixmesh_test(${name}_${level} ${command})
      set_property(TEST ${name}_${level} APPEND PROPERTY ENVIRONMENT PIXMESH_CPU=${level})
    endforeach()
  else()
    pixmesh_test(${name} ${command})
  endif()
endforeach()

# Python itself has no sanitizers, so their library must be loaded first. It frees little at exit.
foreach(name python_notebook python_process python_run python_sweep)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
               "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support:${PROJECT_BINARY_DIR}/python")
  if(PIXMESH_SANITIZE)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${asan} ASAN_OPTIONS=detect_leaks=0)
  endif()
endforeach()

# The longest start first, so that no core waits for them at the end.
foreach(name translator_native translator_random_nests rtl_agreement)
  if(TEST ${name})
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endforeach()

# The twin's builds are kept with this tree's. A sanitized tree uses those of the tree around it.
set_property(TEST rtl_agreement rtl_twin APPEND PROPERTY ENVIRONMENT
             "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}$<$<BOOL:${PIXMESH_SANITIZE}>:/..>/cache")

set_target_properties(runtime_library PROPERTIES LINK_LIBRARIES "libpixmesh;PkgConfig::CMOCKA")
target_link_options(pipeline_memory PRIVATE LINKER:--wrap=calloc)
include(codegen/Examples.cmake)
if(PIXMESH_C_FRONT_END)
  target_link_libraries(translator_front_end PRIVATE px_clang)
  target_link_options(translator_front_end PRIVATE
    LINKER:--wrap=px_arena_take,--wrap=clang_createIndex,--wrap=clang_disposeIndex)
  target_link_libraries(fuzz_pragma PRIVATE px_clang)
endif()
