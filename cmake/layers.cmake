set(BANKSHOT_WARNINGS -Wall -Wextra -Wshadow)
# Warnings are errors with the compiler that CI uses. A new warning of another must not stop a user's build.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12[.]2[.]" AND NOT SKBUILD)
  list(APPEND BANKSHOT_WARNINGS -Werror)
endif()

# bankshot_layer(NAME [USES layer...]): the static library bankshot_NAME, from every source below the current folder.
#
# Each layer's headers are reached through an include root of their own, which is not passed on: including a layer that
# is not among USES does not compile, even through another layer's header.
function(bankshot_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${layer_EXCLUDE} "")
  add_library(bankshot_${name} STATIC ${sources})

  set(root ${PROJECT_BINARY_DIR}/layers/${name}/src)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  target_include_directories(bankshot_${name} PUBLIC ${root})

  list(TRANSFORM layer_USES PREPEND bankshot_)
  target_link_libraries(bankshot_${name} PRIVATE ${layer_USES})
  target_compile_options(bankshot_${name} PRIVATE ${BANKSHOT_WARNINGS})
  set_target_properties(bankshot_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
