# The web page, lib/pixmesh/page.html: the simulator and the scene compiled to WebAssembly, inside
# viewer/web/page/. Whatever the page never calls is dropped by the linker, and needs no library.
set(page ${PROJECT_BINARY_DIR}/lib/pixmesh/page.html)
set(web_dir ${PROJECT_BINARY_DIR}/web)
file(MAKE_DIRECTORY ${web_dir}/include ${PROJECT_BINARY_DIR}/lib/pixmesh)

# The sanitizers cannot see into a browser, so a sanitized tree uses the page of the tree around it.
if(PIXMESH_SANITIZE OR PIXMESH_FUZZ)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/../lib/pixmesh/page.html ${page} SYMBOLIC)
  return()
endif()

# Several versions of clang may be installed, and only some with the libraries for WebAssembly.
set(wasm_target --target=wasm32-wasi -mexec-model=reactor)
file(WRITE ${web_dir}/probe.c "#include <stdio.h>\n")
if(NOT PIXMESH_WASM_CLANG)
  foreach(name clang clang-14 clang-15 clang-16 clang-17 clang-18 clang-19)
    execute_process(COMMAND ${name} ${wasm_target} probe.c -o probe.wasm
                    WORKING_DIRECTORY ${web_dir} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(PIXMESH_WASM_CLANG ${name} CACHE STRING "A clang that links for wasm32-wasi" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT PIXMESH_WASM_CLANG)
  message(NOTICE "The web page is left out: it needs clang, lld, wasi-libc and libclang-rt-14-dev-wasm32")
  return()
endif()

file(GLOB_RECURSE wasm_sources CONFIGURE_DEPENDS
     base/*.c isa/*.c codegen/*.c simulator/*.c stream/*.c kernels/*.c pipeline/*.c
     runtime/job/*.c runtime/layout/*.c runtime/report/*.c
     viewer/debugger/*.c viewer/graph/*.c viewer/draw/*.c
     viewer/web/module/*.c)
list(FILTER wasm_sources EXCLUDE REGEX "/viewer/(draw/(cairo|chart|export)|graph/layout)\\.c$")
foreach(source io/image.c io/path.c io/formats/table.c runtime/image.c runtime/machines.c viewer/legible.c)
  list(APPEND wasm_sources ${PROJECT_SOURCE_DIR}/${source})
endforeach()
list(APPEND wasm_sources ${PROJECT_BINARY_DIR}/lesson_files.c)

# A job has a place for its report, so Jansson's types must be known. The host's other headers must not.
foreach(header jansson.h jansson_config.h)
  find_file(PIXMESH_${header} ${header} HINTS ${JANSSON_INCLUDE_DIRS} REQUIRED)
  configure_file(${PIXMESH_${header}} ${web_dir}/include/${header} COPYONLY)
endforeach()

set(wasm_flags --target=wasm32-wasi -std=c11 -Os -D_DEFAULT_SOURCE -I${PROJECT_SOURCE_DIR}
    -isystem ${PROJECT_SOURCE_DIR}/viewer/web/module/system -isystem ${web_dir}/include
    -ffp-contract=off -fno-math-errno -msign-ext -mbulk-memory -mnontrapping-fptoint
    -ftls-model=local-exec
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -Werror=implicit-function-declaration)

set(wasm_objects "")
foreach(source ${wasm_sources})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(MAKE_C_IDENTIFIER ${name} object)
  set(object ${web_dir}/${object}.o)
  set(own_flags "")
  if(name MATCHES "fast/lanes")
    set(own_flags -DPX_LANES=px_lanes_baseline -O2 -msimd128 -fopenmp-simd -Wno-pass-failed)
  elseif(name MATCHES "^viewer/web/")
    set(own_flags -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
        -Wno-shorten-64-to-32) # size_t is narrower here than the shared headers expect
    if(PIXMESH_WERROR)
      list(APPEND own_flags -Werror)
    endif()
  endif()

  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMENT "Building ${name} for WebAssembly"
    COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${PIXMESH_WASM_CLANG} ${wasm_flags} ${own_flags}
            -MD -MF ${object}.d -c ${source} -o ${object})
  list(APPEND wasm_objects ${object})
endforeach()

# The stack is as large as a native thread's, and comes first, so that overflowing it is a trap.
add_custom_command(OUTPUT ${web_dir}/module.wasm DEPENDS ${wasm_objects} VERBATIM
  COMMAND ${PIXMESH_WASM_CLANG} ${wasm_target} ${wasm_objects} -o ${web_dir}/module.wasm
          -Wl,--strip-all,--stack-first,-z,stack-size=8388608,--max-memory=2147483648,--fatal-warnings)

file(GLOB_RECURSE page_files CONFIGURE_DEPENDS viewer/web/page/*)
add_custom_command(OUTPUT ${page} DEPENDS viewer/web/bundle ${page_files} ${web_dir}/module.wasm VERBATIM
  COMMAND ${PROJECT_SOURCE_DIR}/viewer/web/bundle ${PROJECT_SOURCE_DIR}/viewer/web/page
          ${web_dir}/module.wasm > ${page})
add_custom_target(page ALL DEPENDS ${page})
install(FILES ${page} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmesh)
