#include "irtrace/diag/sink.h"

#include <utility>

#include "irtrace/trace/process.h"

namespace irtrace {

Sink::~Sink() {
  for (const auto& feed : LiveFeeds()) feed->Lose(*this);
}

void Sink::FlushContexts() {
  for (const auto& feed : LiveFeeds()) feed->Flush();
}

void Sink::LeaveContexts() {
  FlushContexts();
  for (const auto& feed : LiveFeeds()) feed->Lose(*this);
}

void Sink::Join(std::weak_ptr<internal::SinkFeed> feed) {
  const ShortLock lock(this);
  feeds_.push_back(std::move(feed));
}

void Sink::Part(const std::weak_ptr<internal::SinkFeed>& feed) {
  const ShortLock lock(this);
  std::erase_if(feeds_, [&](const auto& each) {
    return !each.owner_before(feed) && !feed.owner_before(each);
  });
}

std::vector<std::shared_ptr<internal::SinkFeed>> Sink::LiveFeeds() const {
  std::vector<std::shared_ptr<internal::SinkFeed>> live;
  const ShortLock lock(this);
  live.reserve(feeds_.size());
  for (const auto& each : feeds_) {
    if (auto feed = each.lock()) live.push_back(std::move(feed));
  }
  return live;
}

}  // namespace irtrace
