# A static library that C programs can link too, so it uses nothing compiled into libstdc++.
# Only programs with OpenMP loops pull in the files that need libomp.
add_library(cotan-runtime STATIC tape.cpp team.cpp share.cpp special.cpp)
target_compile_options(cotan-runtime PRIVATE -O3 -fno-exceptions -fno-rtti -fvisibility=hidden -fopenmp)
set_target_properties(cotan-runtime PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${COTAN_HOME})
