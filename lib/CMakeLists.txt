include(embed.cmake)
embed_texts(${CMAKE_CURRENT_BINARY_DIR}/generated/rule_pages.inc RulePage docs/rules/*.md NAME_WE)
embed_texts(${CMAKE_CURRENT_BINARY_DIR}/generated/message_tables.inc MessageTable lib/logs/messages/*.messages NAME)
embed_texts(${CMAKE_CURRENT_BINARY_DIR}/generated/recipe_sources.inc RecipeSource lib/gpu/sample/* NAME)

add_library(accdoctor_settings INTERFACE)
target_include_directories(accdoctor_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(accdoctor_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR}/generated)
# Debian has no static fmt, so support/fmt.cpp compiles it.
target_include_directories(accdoctor_settings SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(accdoctor_settings INTERFACE nlohmann_json::nlohmann_json)
if(ACCDOCTOR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  target_compile_options(accdoctor_settings INTERFACE ${sanitizers} -D_GLIBCXX_ASSERTIONS -DACCDOCTOR_SANITIZE)
  target_link_options(accdoctor_settings INTERFACE ${sanitizers})
endif()

add_library(accdoctor_lib STATIC)
target_link_libraries(accdoctor_lib PUBLIC accdoctor_settings)

# A folder may include only itself and the folders that follow its name; tests/check-structure holds it to that.
# "toolchains" is the shared part alone, and "toolchains/*" each vendor's folder too.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(lib_${name} OBJECT ${sources})
  join_by_folder(lib_${name})
  target_link_libraries(lib_${name} PRIVATE accdoctor_settings)
  target_sources(accdoctor_lib PRIVATE $<TARGET_OBJECTS:lib_${name}>)
  if(NOT name STREQUAL support)
    target_precompile_headers(lib_${name} REUSE_FROM lib_support)
  endif()
endfunction()

add_folder(support)
add_folder(abi support)
add_folder(findings support abi)
add_folder(formats support abi)
add_folder(toolchains support abi findings formats)
add_folder(resolver support abi findings formats toolchains)
add_folder(logs support abi findings toolchains)
add_folder(builds support abi findings formats toolchains toolchains/* logs)
add_folder(rules support abi findings formats toolchains toolchains/* resolver logs)
add_folder(trial support abi findings formats toolchains logs builds)
add_folder(gpu support abi findings formats toolchains toolchains/* logs)
add_folder(workflows support abi findings formats toolchains toolchains/* resolver logs builds rules trial gpu)
add_folder(output support abi findings formats gpu workflows)

set(common_headers <algorithm> <array> <chrono> <deque> <filesystem> <functional> <map> <optional> <ranges> <set> <span>
  <unordered_map> <unordered_set> <variant> <fmt/format.h> <llvm/ADT/StringRef.h> <llvm/Support/Error.h>)
target_precompile_headers(lib_support PRIVATE ${common_headers})
target_precompile_headers(accdoctor_lib INTERFACE ${common_headers})

# LLVM's static components: the shared library alone takes 20 ms to load.
llvm_map_components_to_libnames(llvm_libraries Object BitReader Demangle DebugInfoDWARF Support)
target_link_libraries(accdoctor_lib PRIVATE ${llvm_libraries} ${ZIP_LIBRARIES} ${LZ4_LIBRARY} ${ZSTD_LIBRARY} ${Z_LIBRARY})
# See formats/crash_guard.cpp.
target_link_options(accdoctor_lib INTERFACE LINKER:--wrap=malloc)
# openpty, before glibc 2.34.
target_link_libraries(accdoctor_lib PRIVATE util)
# Its package lists shared libraries, some for parts that are not used here.
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle ${ZSTD_LIBRARY} ${Z_LIBRARY} ${CMAKE_DL_LIBS} pthread m)
