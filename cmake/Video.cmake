# Builds io/ffmpeg/ as a module.
pkg_check_modules(FFMPEG IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
if(NOT FFMPEG_FOUND)
  message(FATAL_ERROR "FFmpeg 5 or later was not found: install libavformat-dev, libavcodec-dev "
                      "and libswscale-dev, or configure with -DPIXMESH_VIDEO=OFF")
endif()

file(GLOB video_sources CONFIGURE_DEPENDS io/ffmpeg/*.c)
pixmesh_module(video SOURCES ${video_sources} USES px_io PkgConfig::FFMPEG)
