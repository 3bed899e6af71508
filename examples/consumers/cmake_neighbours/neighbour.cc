// The part of a host that uses a protobuf, an RE2 and a C++ runtime of its own.

#include <sstream>
#include <string>

#include "google/protobuf/descriptor.pb.h"
#include "re2/re2.h"

// Whether they work.
extern "C" bool Check() {
  google::protobuf::FileDescriptorProto written;
  written.add_message_type()->set_name("layer_14");
  google::protobuf::FileDescriptorProto read;
  int number = 0;
  if (!read.ParseFromString(written.SerializeAsString())) return false;
  if (!RE2::PartialMatch(read.DebugString(), R"(layer_(\d+))", &number)) return false;
  std::ostringstream text;
  text << number << " " << 0.5;
  return text.str() == "14 0.5";
}
