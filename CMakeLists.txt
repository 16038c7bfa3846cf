cmake_minimum_required(VERSION 3.25)
project(Skewscope VERSION 0.3.0 DESCRIPTION "Shows why a Spark job was slow" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_AUTOMOC_COMPILER_PREDEFINES OFF) # with them, moc 6.4 trips over libstdc++'s <concepts>
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Concurrent Network Widgets Svg PrintSupport)
find_package(simdjson REQUIRED)
find_package(Snappy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libzstd liblz4 liblzf libxxhash libarchive)

set(SKEWSCOPE_QCUSTOMPLOT_DIR "" CACHE PATH "A folder with qcustomplot.h and qcustomplot.cpp, in place of the library")
if(SKEWSCOPE_QCUSTOMPLOT_DIR)
    add_library(qcustomplot STATIC ${SKEWSCOPE_QCUSTOMPLOT_DIR}/qcustomplot.cpp ${SKEWSCOPE_QCUSTOMPLOT_DIR}/qcustomplot.h)
    set_target_properties(qcustomplot PROPERTIES AUTOMOC ON CXX_STANDARD 17)
    target_include_directories(qcustomplot SYSTEM PUBLIC ${SKEWSCOPE_QCUSTOMPLOT_DIR})
    target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
    add_library(QCustomPlotQt6::QCustomPlotQt6 ALIAS qcustomplot)
else()
    find_package(QCustomPlotQt6 REQUIRED)
    target_compile_definitions(QCustomPlotQt6::QCustomPlotQt6 INTERFACE QCUSTOMPLOT_USE_LIBRARY)
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Werror -Wno-missing-field-initializers)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>) # in a unity build, g++ takes sources for headers
if(Qt6_VERSION VERSION_GREATER_EQUAL 6.5) # what a newer Qt deprecates often has no replacement in 6.4
    add_compile_definitions(QT_WARN_DEPRECATED_UP_TO=0x060400)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# Adds every source below a folder to a target. A unity build compiles each folder as one file, which takes a third
# of the time, so private names must differ within a folder.
function(skewscope_add_folder target folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    target_sources(${target} PRIVATE ${sources})
    set_target_properties(${target} PROPERTIES AUTOMOC ON UNITY_BUILD_MODE GROUP)
    foreach(source ${sources})
        cmake_path(GET source PARENT_PATH parent)
        cmake_path(GET parent FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

add_subdirectory(model)
add_subdirectory(widgets)
add_subdirectory(app)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
