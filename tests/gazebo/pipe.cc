// Carries Gazebo's transport over standard input and output, for a Python without its bindings.
// A frame is a fixed number of fields, each a 32-bit length and that many bytes.
//   in:  "subscribe" | "publish" | "request", name, type, payload
//   out: name, payload
#include <cstdint>
#include <gz/transport/Node.hh>
#include <iostream>
#include <map>
#include <mutex>
#include <string>

bool Read(std::string &field) {
  uint32_t size = 0;
  std::cin.read(reinterpret_cast<char *>(&size), sizeof size);
  field.resize(size);
  return static_cast<bool>(std::cin.read(field.data(), size));
}

void Write(const std::string &name, const std::string &payload) {
  static std::mutex turn;
  std::lock_guard lock(turn);
  for (const auto *field : {&name, &payload}) {
    const uint32_t size = field->size();
    std::cout.write(reinterpret_cast<const char *>(&size), sizeof size) << *field;
  }
  std::cout.flush();
}

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  gz::transport::Node node;
  std::map<std::string, gz::transport::Node::Publisher> publishers;
  for (std::string verb, name, type, payload; Read(verb) && Read(name) && Read(type) && Read(payload);) {
    if (verb == "subscribe") {
      node.SubscribeRaw(
          name, [name](const char *data, size_t size, const auto &) { Write(name, {data, size}); }, type);
    } else if (verb == "publish") {
      if (!publishers.count(name)) publishers[name] = node.Advertise(name, type);
      publishers[name].PublishRaw(payload, type);
    } else {
      std::string response;
      bool succeeded = false;
      node.RequestRaw(name, payload, type, "gz.msgs.Boolean", 20000, response, succeeded);
      Write(name, succeeded ? response : "");
    }
  }
}
