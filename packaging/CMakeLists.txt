include(GNUInstallDirs)
set(app_id org.skewscope.Skewscope)
set(data ${CMAKE_INSTALL_DATADIR})

# The tarball keeps its libraries there. RPATH, unlike RUNPATH, also serves those libraries and Qt's plugins.
if(LINUX)
    set_target_properties(skewscope PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/skewscope")
    set_property(TARGET skewscope APPEND PROPERTY LINK_OPTIONS "LINKER:--disable-new-dtags")
endif()

# The manual page and the completions take the words for --view from the list of views.
set(view_list ${PROJECT_SOURCE_DIR}/widgets/page/views.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${view_list})
file(STRINGS ${view_list} views REGEX "^[A-Z]")
list(TRANSFORM views REPLACE ".*\"(.*)\".*" "\\1")
list(JOIN views " " views)
foreach(file skewscope.1 completion.bash completion.zsh)
    configure_file(${file} ${file} @ONLY)
endforeach()

install(TARGETS skewscope)
install(FILES ${app_id}.desktop DESTINATION ${data}/applications)
install(FILES ${app_id}.metainfo.xml DESTINATION ${data}/metainfo)
install(FILES ${app_id}.mime.xml DESTINATION ${data}/mime/packages RENAME ${app_id}.xml)
install(FILES ../resources/skewscope.svg DESTINATION ${data}/icons/hicolor/scalable/apps RENAME ${app_id}.svg)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/skewscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.bash DESTINATION ${data}/bash-completion/completions RENAME skewscope)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _skewscope)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${data}/doc/skewscope)
install(DIRECTORY ../docs DESTINATION ${data}/doc/skewscope)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME skewscope)
set(CPACK_PACKAGE_CONTACT "The Skewscope maintainers")
set(CPACK_PACKAGE_FILE_NAME skewscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, libqt6svg6, fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fonts-noto-cjk, fonts-noto-core") # for names in other scripts
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Opens a Spark event log or attaches to a Spark UI, draws what the tasks did,
and names the cause of a slow stage and its cheapest fix.")

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake)
set(CPACK_SKEWSCOPE_QT_PLUGINS ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS})
set(CPACK_SKEWSCOPE_LIBRARIES ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_LIBS})
include(CPack)
