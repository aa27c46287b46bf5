# bench/run compiles the baselines itself, for each vector level. This is for the linters.
add_library(px_baselines OBJECT EXCLUDE_FROM_ALL baselines.c gather.c)
pixmesh_warnings(px_baselines)

add_executable(px_frames EXCLUDE_FROM_ALL frames.c)
target_link_libraries(px_frames PRIVATE px_viewer)
pixmesh_warnings(px_frames)
