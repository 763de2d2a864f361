add_executable(accdoctor-probe main.cpp)
# It brings no library but C's, which could otherwise supply what the loaded file lacks.
target_link_libraries(accdoctor-probe PRIVATE ${CMAKE_DL_LIBS})
target_link_options(accdoctor-probe PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(accdoctor-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
