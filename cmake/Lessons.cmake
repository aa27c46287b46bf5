# The built-in lessons go into the program as text, in the order of their names.
file(GLOB lesson_files CONFIGURE_DEPENDS examples/lessons/[1-9]-*.lesson)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lesson_files})

set(lesson_rows "")
foreach(path ${lesson_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND lesson_rows "    {\"${name}\", (const char *)(const unsigned char[]){${bytes} 0}},\n")
endforeach()

file(CONFIGURE OUTPUT lesson_files.c @ONLY CONTENT
     "#include \"viewer/debugger/lessons.h\"\n\nconst px_source px_lesson_files[] = {\n@lesson_rows@};\n")
target_sources(px_viewer PRIVATE ${PROJECT_BINARY_DIR}/lesson_files.c)
