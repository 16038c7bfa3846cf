add_library(skewscope_model STATIC)
skewscope_add_folder(skewscope_model .)
target_link_libraries(skewscope_model PUBLIC Qt6::Core Qt6::Concurrent Qt6::Network simdjson::simdjson Snappy::snappy PkgConfig::Codecs)
target_precompile_headers(skewscope_model PRIVATE <QtCore> <ranges> <span> <unordered_set>)

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(skewscope_model resources PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
