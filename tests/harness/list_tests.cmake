# ctest reads this each time it starts. Adds each test of a GoogleTest program that the filter selects.
function(list_tests program filter)
  # gtest_discover_tests adds a failing test for a program that is not built.
  if(NOT EXISTS "${program}")
    return()
  endif()
  execute_process(COMMAND "${program}" --gtest_list_tests "--gtest_filter=${filter}"
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^ \n]+" words "${listing}")
  foreach(word IN LISTS words)
    if(word MATCHES "\\.$")
      set(suite ${word})
    else()
      add_test(${suite}${word} "${program}" --gtest_filter=${suite}${word})
      set_tests_properties(${suite}${word} PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
    endif()
  endforeach()
endfunction()
