# The installed tree, which can be moved, and its Debian package. It is laid out as the build is.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME compiler)
install(TARGETS cotan cotan-c++ cotan-cc DESTINATION bin)
install(TARGETS CotanLinkPlugin CotanPass CotanPlugin CotanVersionCheck
  cotan-ld cotan-link cotan-runtime cotan-tensor
  DESTINATION lib/cotan)
install(FILES ${COTAN_HOME}/cotan.cfg DESTINATION lib/cotan)
install(DIRECTORY ${COTAN_HOME}/runtime ${COTAN_HOME}/include DESTINATION lib/cotan)
install(DIRECTORY include/cotan DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/cotan)
install(FILES README.md LICENSE DESTINATION share/doc/cotan)

write_basic_package_version_file(CotanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/CotanConfig.cmake ${PROJECT_BINARY_DIR}/CotanConfigVersion.cmake
  DESTINATION lib/cmake/Cotan)
foreach(package cotan cotan-tensor)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION lib/pkgconfig)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME cotan)
set(CPACK_PACKAGE_CONTACT "The Cotan developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A C and C++ compiler that computes derivatives")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It differentiates code with OpenMP and MPI, and compiles kernels and StableHLO.")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Cotan;compiler;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the programs run, and then what they open only when it is needed.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, libomp-22-dev, libclang-rt-22-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenblas0, libvulkan1, libegl1, libspirv-cross-c-shared0")
include(CPack)
