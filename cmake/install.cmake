# What `cmake --install` puts in place, and so what the packages hold.
include(GNUInstallDirs)

install(TARGETS gpusetup)
install(FILES README.md ARCHITECTURE.md LICENSE TYPE DOC)
install(DIRECTORY docs recipes TYPE DOC)
install(FILES share/recipe.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/gpusetup")

if(NOT WIN32)
  install(FILES share/completions/gpusetup.bash RENAME gpusetup
          DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES share/completions/gpusetup.zsh RENAME _gpusetup
          DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  install(FILES share/completions/gpusetup.fish
          DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endif()

if(NOT WIN32 AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET gpusetup POST_BUILD BYPRODUCTS gpusetup.1
                     COMMAND "${CMAKE_COMMAND}" -E env --unset=GPUSETUP_JSON --unset=GPUSETUP_SOURCE
                             $<TARGET_FILE:gpusetup> man > gpusetup.1)
  install(FILES "${PROJECT_BINARY_DIR}/gpusetup.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
