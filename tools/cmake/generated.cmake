# What dumps need generated: the code of the stored formats, and the parts of the HTML page.

set(generated "${PROJECT_BINARY_DIR}/generated")
target_include_directories(irtrace PRIVATE "${generated}")
target_link_libraries(irtrace PRIVATE ${irtrace_protobuf})

set(IRTRACE_PROTOC "" CACHE FILEPATH "The protoc to run in place of protobuf::protoc")
if(IRTRACE_PROTOC)
  set(protoc "${IRTRACE_PROTOC}")
elseif(TARGET protobuf::protoc)
  set(protoc protobuf::protoc)
else()
  message(FATAL_ERROR "irtrace needs protoc: install it (protobuf-compiler on Debian), set "
                      "IRTRACE_PROTOC, or set IRTRACE_DUMPS=OFF")
endif()

irtrace_glob(protos proto/*.proto)
list(TRANSFORM protos PREPEND "${linked_includes}/irtrace/" OUTPUT_VARIABLE inputs)
set(outputs "")
foreach(proto ${protos})
  string(REGEX REPLACE "\\.proto$" ".pb" stem "${generated}/irtrace/${proto}")
  list(APPEND outputs "${stem}.cc" "${stem}.h")
endforeach()
# protoc 3.12 to 3.14 need the flag, and later ones ignore it.
add_custom_command(
  OUTPUT ${outputs}
  COMMAND "${protoc}" --experimental_allow_proto3_optional "--proto_path=${linked_includes}"
          "--cpp_out=${generated}" ${inputs}
  DEPENDS ${inputs} "${protoc}"
  VERBATIM)
target_sources(irtrace PRIVATE ${outputs})

# page.html becomes kPageHtml, and so on, as in diag/html/BUILD.bazel.
set(assets "")
foreach(kind Css Html Js)
  string(TOLOWER "diag/html/page.${kind}" path)
  file(READ "${path}" text)
  string(STRIP "${text}" text)
  string(APPEND assets "constexpr char kPage${kind}[] = R\"asset(${text})asset\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
endforeach()
file(WRITE "${generated}/assets.new" "${assets}")
configure_file("${generated}/assets.new" "${generated}/irtrace/diag/html/assets.h" COPYONLY)
