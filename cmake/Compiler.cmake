# Flags, and the functions that turn a source folder into a library.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_C_FLAGS_RELEASE "-O3") # assertions stay on: a bug should stop, not mislead

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_DEFAULT_SOURCE)

# No fused multiply-add, so that results are the same on every host. The other two let loops of
# floats vectorise, and change no value.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

add_link_options(LINKER:--as-needed) # a program loads only the libraries that it calls

if(PIXMESH_SANITIZE OR PIXMESH_FUZZ)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g -fno-omit-frame-pointer)
  add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # checked loops do not vectorise
  add_link_options(${sanitizers})
  add_compile_definitions(PX_VERIFIES=1) # check every program, and the IR, after every pass
endif()
if(PIXMESH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

function(pixmesh_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
                         -Wno-missing-field-initializers # tables leave out their zeros
                         $<$<BOOL:${PIXMESH_WERROR}>:-Werror>)
endfunction()

# pixmesh_folder(NAME DEPENDENCY...) makes the library px_NAME from the C files under NAME/.
function(pixmesh_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/fast/lanes\\.c$|/translator/clang/|/viewer/(window|web/module)/|/io/(codecs|ffmpeg)/|/cli/(main|module|c_module)\\.c$")
  add_library(px_${name} STATIC ${sources})
  target_link_libraries(px_${name} PUBLIC ${ARGN})
  pixmesh_warnings(px_${name})
endfunction()

# pixmesh_lanes(LEVEL FLAG...) adds a copy of the fast engine's row loops for one vector level.
function(pixmesh_lanes level)
  add_library(px_lanes_${level} OBJECT simulator/fast/lanes.c)
  target_compile_definitions(px_lanes_${level} PRIVATE PX_LANES=px_lanes_${level})
  target_compile_options(px_lanes_${level} PRIVATE -fopenmp-simd -falign-loops=32 ${ARGN})
  if(PIXMESH_FUZZ) # these loops steer nothing, and take minutes to optimise with their checks
    target_compile_options(px_lanes_${level} PRIVATE -fno-sanitize=fuzzer-no-link -O0)
  endif()
  pixmesh_warnings(px_lanes_${level})
  target_sources(px_simulator PRIVATE $<TARGET_OBJECTS:px_lanes_${level}>)
endfunction()
