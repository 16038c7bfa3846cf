add_library(skewscope_app STATIC)
skewscope_add_folder(skewscope_app .)
target_link_libraries(skewscope_app PUBLIC skewscope_widgets)
target_precompile_headers(skewscope_app REUSE_FROM skewscope_widgets)

add_executable(skewscope main.cpp)
target_compile_definitions(skewscope PRIVATE SKEWSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(skewscope PRIVATE skewscope_app)
