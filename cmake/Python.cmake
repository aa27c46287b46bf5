# Lays out build/python/pixmesh as a wheel is laid out, but with links: to the package's sources,
# and under native/ to this build.
set(package ${PROJECT_BINARY_DIR}/python/pixmesh)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package}/native)

file(GLOB package_sources CONFIGURE_DEPENDS python/pixmesh/*.py python/pixmesh/py.typed)
foreach(source ${package_sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
foreach(folder bin include lib)
  file(CREATE_LINK ../../../${folder} ${package}/native/${folder} SYMBOLIC)
endforeach()
