set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_library(frontend SHARED frontend.cc)
target_link_libraries(frontend PUBLIC irtrace::irtrace PRIVATE ${CMAKE_DL_LIBS})

add_library(plugin MODULE plugin.cc)
target_link_libraries(plugin PRIVATE irtrace::irtrace)

add_executable(shared_libraries main.cc)
target_link_libraries(shared_libraries PRIVATE frontend)
