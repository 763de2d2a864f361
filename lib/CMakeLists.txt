include(embed.cmake)
embed_texts(${CMAKE_CURRENT_BINARY_DIR}/generated/rule_pages.inc RulePage docs/rules/*.md NAME_WE)
embed_texts(${CMAKE_CURRENT_BINARY_DIR}/generated/recipe_sources.inc RecipeSource lib/gpu/sample/* NAME)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(accdoctor_lib STATIC ${sources})
join_by_folder(accdoctor_lib)
target_include_directories(accdoctor_lib PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(accdoctor_lib SYSTEM
  PUBLIC ${LLVM_INCLUDE_DIRS}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_precompile_headers(accdoctor_lib PUBLIC <algorithm> <array> <chrono> <deque> <filesystem> <functional> <map>
  <optional> <ranges> <set> <span> <unordered_map> <unordered_set> <fmt/format.h> <llvm/ADT/StringRef.h> <llvm/Support/Error.h>)

# LLVM's static components: the shared library alone takes 20 ms to load.
llvm_map_components_to_libnames(llvm_libraries Object BitReader Demangle DebugInfoDWARF Support)
target_link_libraries(accdoctor_lib
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json
  PRIVATE ${llvm_libraries} ${LZ4_LIBRARY} ${ZSTD_LIBRARY} ${Z_LIBRARY})
# Its package lists shared libraries, some for parts that are not used here.
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle ${ZSTD_LIBRARY} ${Z_LIBRARY} ${CMAKE_DL_LIBS} pthread m)

if(ACCDOCTOR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  target_compile_options(accdoctor_lib PUBLIC ${sanitizers} -D_GLIBCXX_ASSERTIONS -DACCDOCTOR_SANITIZE)
  target_link_options(accdoctor_lib PUBLIC ${sanitizers})
endif()
