add_executable(accdoctor main.cpp check.cpp explain.cpp inspect.cpp output.cpp)
target_link_libraries(accdoctor PRIVATE accdoctor_lib CLI11::CLI11)
target_compile_definitions(accdoctor PRIVATE ACCDOCTOR_VERSION="${PROJECT_VERSION}")
# --as-needed drops the libraries that LLVM's package lists for parts that are not used here.
target_link_options(accdoctor PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:--gc-sections)
set_target_properties(accdoctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
