# accdoctor_check(TARGET [GPU gpu...] [IGNORE rule...] [FAIL_ON error|warning|never] [ALLOW_UNDECIDED])
#
# Has accdoctor explain the target's link if that fails, and judge its output if it does not.

if(NOT TARGET accdoctor::accdoctor)
  get_filename_component(_accdoctor_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/accdoctor" ABSOLUTE)
  add_executable(accdoctor::accdoctor IMPORTED GLOBAL)
  set_target_properties(accdoctor::accdoctor PROPERTIES IMPORTED_LOCATION "${_accdoctor_program}")
  unset(_accdoctor_program)
endif()

function(accdoctor_check target)
  cmake_parse_arguments(PARSE_ARGV 1 given ALLOW_UNDECIDED FAIL_ON "GPU;IGNORE")
  if(NOT TARGET ${target} OR DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: accdoctor_check(TARGET [GPU gpu...] [IGNORE rule...] [FAIL_ON error|warning|never] [ALLOW_UNDECIDED])")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(SHARED|MODULE|STATIC)_LIBRARY)$")
    message(FATAL_ERROR "accdoctor_check: ${target} makes no file to check")
  endif()

  # CMake 3 has a <LANG>_LINKER_LAUNCHER for neither Fortran nor CUDA.
  get_target_property(program accdoctor::accdoctor IMPORTED_LOCATION)
  get_target_property(launcher ${target} RULE_LAUNCH_LINK)
  get_directory_property(inherited RULE_LAUNCH_LINK)
  if(NOT launcher AND NOT inherited)
    set_target_properties(${target} PROPERTIES RULE_LAUNCH_LINK "\"${program}\" run --")
  endif()

  list(TRANSFORM given_GPU PREPEND --gpu=)
  list(TRANSFORM given_IGNORE PREPEND --ignore=)
  list(TRANSFORM given_FAIL_ON PREPEND --fail-on=)
  if(given_ALLOW_UNDECIDED)
    list(APPEND given_FAIL_ON --allow-undecided)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND "${program}" check --quiet ${given_GPU} ${given_IGNORE} ${given_FAIL_ON} "$<TARGET_FILE:${target}>"
    VERBATIM)
endfunction()
