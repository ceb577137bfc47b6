# Unpacks the C sources of tree-sitter and of its CUDA grammar into BANKSHOT_PARSER_SOURCES, from their Python source
# packages. The distributions' tree-sitter is too old for this grammar. It also runs as a script, with cmake -P.
set(packages tree-sitter==0.25.2 tree-sitter-cuda==0.21.1)
set(scratch ${BANKSHOT_PARSER_SOURCES}.partial)
if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()

message(STATUS "Downloading into ${BANKSHOT_PARSER_SOURCES}: ${packages}")
file(REMOVE_RECURSE ${scratch} ${BANKSHOT_PARSER_SOURCES})
set(alone ${CMAKE_COMMAND} -E env --unset=PYTHONPATH)  # of the isolated environment that pip builds a wheel in
execute_process(COMMAND ${alone} ${Python_EXECUTABLE} -m venv ${scratch}/venv COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${alone} ${scratch}/venv/bin/python -m pip download --quiet --disable-pip-version-check --no-deps
                        --no-binary tree-sitter,tree-sitter-cuda --dest ${scratch} ${packages}
                COMMAND_ERROR_IS_FATAL ANY)
file(GLOB archives ${scratch}/*.tar.gz)
foreach(archive ${archives})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${scratch}/sources)
endforeach()
file(RENAME ${scratch}/sources ${BANKSHOT_PARSER_SOURCES})
file(REMOVE_RECURSE ${scratch})
