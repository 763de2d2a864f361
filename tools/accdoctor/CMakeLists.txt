file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(accdoctor ${sources})
join_by_folder(accdoctor)
add_dependencies(accdoctor accdoctor-probe)
target_link_libraries(accdoctor PRIVATE accdoctor_lib CLI11::CLI11)
target_include_directories(accdoctor SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(accdoctor PRIVATE TOML_ENABLE_FORMATTERS=0 ACCDOCTOR_VERSION="${PROJECT_VERSION}")
target_link_options(accdoctor PRIVATE LINKER:--gc-sections)
set_target_properties(accdoctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(ACCDOCTOR_STATIC)
  # LLVM can expand ~user, for which a static glibc would load this machine's libraries. accdoctor never asks it to.
  target_link_options(accdoctor PRIVATE -static LINKER:--defsym=getpwnam_r=abort,--defsym=getpwuid_r=abort)
else()
  target_link_options(accdoctor PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()

add_custom_command(TARGET accdoctor POST_BUILD
  COMMAND accdoctor --generate man > accdoctor.1
  COMMAND accdoctor --generate bash > accdoctor.bash
  COMMAND accdoctor --generate zsh > _accdoctor
  BYPRODUCTS accdoctor.1 accdoctor.bash _accdoctor)
