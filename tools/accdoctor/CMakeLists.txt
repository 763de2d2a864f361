add_executable(accdoctor main.cpp check.cpp command_line.cpp explain.cpp fix.cpp inspect.cpp link_line.cpp
               link_options.cpp output.cpp probe.cpp suggest_bind.cpp)
add_dependencies(accdoctor accdoctor-probe)
target_link_libraries(accdoctor PRIVATE accdoctor_lib CLI11::CLI11)
target_compile_definitions(accdoctor PRIVATE ACCDOCTOR_VERSION="${PROJECT_VERSION}")
# --as-needed drops the libraries that LLVM's package lists for parts that are not used here.
target_link_options(accdoctor PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:--gc-sections)
set_target_properties(accdoctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
