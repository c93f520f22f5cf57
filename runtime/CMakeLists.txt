# A static library that C programs can link too, so it uses nothing compiled into libstdc++.
# Only programs with OpenMP loops pull in the files that need libomp.
add_library(cotan-runtime STATIC
  budget.cpp exceptions.cpp heap_log.cpp history.cpp loop.cpp scratch.cpp share.cpp spare_blocks.cpp special.cpp tape.cpp team.cpp
  write_set.cpp block_pool.cpp program.cpp fft.cpp fft_lines.cpp lapack.cpp lapack_spectra.cpp
  events.cpp lease.cpp region.cpp task.cpp thread.cpp)
target_include_directories(cotan-runtime PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(cotan-runtime PRIVATE -O3 -fno-exceptions -fno-rtti -fvisibility=hidden -fopenmp)
set_target_properties(cotan-runtime PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${COTAN_HOME})
# Only C++ programs pull this one in, and they have libstdc++.
set_source_files_properties(exceptions.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)

# The same holds for those of devices, whose drivers are opened at run time.
set(devices arrays backend cpu cuda devices glsl heap mirrors offload opengl program queue vulkan
  vulkan_device)
list(TRANSFORM devices REPLACE "(.+)" "device/\\1.cpp")
target_sources(cotan-runtime PRIVATE ${devices})
set_source_files_properties(${devices} PROPERTIES COMPILE_OPTIONS
  "-O2;-fexceptions;-frtti;-Wno-missing-designated-field-initializers")

# The part that uses MPI is compiled when a program is linked, against that program's mpi.h.
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.h mpi/*)
foreach(source ${sources})
  add_custom_command(OUTPUT ${COTAN_HOME}/runtime/${source} DEPENDS ${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${COTAN_HOME}/runtime/${source})
  list(APPEND copies ${COTAN_HOME}/runtime/${source})
endforeach()
add_custom_target(cotan-mpi-sources DEPENDS ${copies})
add_dependencies(cotan-runtime cotan-mpi-sources)
