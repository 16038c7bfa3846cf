find_package(Qt6 REQUIRED COMPONENTS Test)

add_library(test_support STATIC)
skewscope_add_folder(test_support support)
target_link_libraries(test_support PUBLIC skewscope_model Qt6::Test)
target_compile_definitions(test_support PUBLIC SKEWSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC -O0) # tests wait for the compiler, not for themselves

# One executable for each folder of suites; tst_NAME.cpp becomes the CTest test FOLDER.NAME.
function(skewscope_add_suites folder library)
    add_executable(${folder}_tests ${folder}/main.cpp)
    skewscope_add_folder(${folder}_tests ${folder})
    target_link_libraries(${folder}_tests PRIVATE test_support ${library})
    target_precompile_headers(${folder}_tests PRIVATE <QTest> <QSignalSpy> <ranges> <span> ${ARGN})
    file(GLOB_RECURSE suites CONFIGURE_DEPENDS ${folder}/tst_*.cpp)
    foreach(suite ${suites})
        string(REGEX REPLACE ".*/tst_(.*)\\.cpp" "\\1" name ${suite})
        add_test(NAME ${folder}.${name} COMMAND ${folder}_tests ${name})
        # IntList keeps its pointer unaligned, where LeakSanitizer does not look by default.
        set_tests_properties(${folder}.${name} PROPERTIES TIMEOUT 300 ENVIRONMENT LSAN_OPTIONS=use_unaligned=1)
    endforeach()
endfunction()

skewscope_add_suites(model skewscope_model <QtCore>)
skewscope_add_suites(window skewscope_app <QtWidgets>)
add_dependencies(window_tests skewscope) # some suites run the program

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    add_library(thread_sanitizer OBJECT threadsanitizer.cpp)
    target_link_libraries(thread_sanitizer PRIVATE Qt6::Core)
    foreach(program skewscope model_tests window_tests)
        target_link_libraries(${program} PRIVATE thread_sanitizer)
    endforeach()
endif()

# Each benchmarks/NAME.cpp is a program, NAME_benchmark.
file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cpp)
foreach(source ${benchmarks})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name}_benchmark ${source})
    target_link_libraries(${name}_benchmark PRIVATE test_support skewscope_app)
endforeach()

# Each fuzz/NAME.cpp is a libFuzzer program, NAME_fuzzer. The asan preset turns them on.
option(SKEWSCOPE_FUZZERS "Build the fuzzers, with clang" OFF)
if(SKEWSCOPE_FUZZERS)
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
    foreach(source ${fuzzers})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name}_fuzzer ${source})
        target_link_libraries(${name}_fuzzer PRIVATE test_support skewscope_app -fsanitize=fuzzer)
    endforeach()
endif()
