add_library(plugin MODULE plugin.cc)
target_link_libraries(plugin PRIVATE irtrace::irtrace)

add_executable(loader loader.cc)
target_link_libraries(loader PRIVATE ${CMAKE_DL_LIBS})
