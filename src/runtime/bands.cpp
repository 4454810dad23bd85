#include "runtime/bands.hpp"

#include <algorithm>

namespace dc::runtime {
namespace {

using Span = Bands::Span;

Span hull(Span a, Span b) {
  if (a.size() == 0) return b;
  return b.size() == 0 ? a : Span{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

std::int64_t divide_down(std::int64_t x, std::int64_t y) { return (x / y) - (x % y < 0 ? 1 : 0); }

}  // namespace

Span Bands::Rows::bytes(Span rows) const {
  return rows.size() == 0 ? Span{} : Span{(rows.begin * pitch) + low, ((rows.end - 1) * pitch) + high};
}

Span Bands::Rows::rows(Span bytes) const {
  return bytes.size() == 0
             ? Span{}
             : Span{divide_down(bytes.begin - high, pitch) + 1, divide_down(bytes.end - 1 - low, pitch) + 1};
}

void Bands::advance(std::int64_t band, std::span<Progress> progress) const {
  for (std::size_t i = stages.size(); i-- > 0;) {
    const Stage& stage = stages[i];
    const auto down = [&](std::int64_t row) {
      return row >= stage.rows ? stage.rows : std::max<std::int64_t>(row, 0) / stage.step * stage.step;
    };
    Span rows = stage.runs_all ? Span{down(stage.rows * band / count), down(stage.rows * (band + 1) / count)} : Span{};
    for (const Link& link : links) {
      if (link.writer != i) continue;
      const Span read = link.written.rows(link.read.bytes(progress[link.reader].to_run));
      if (read.size() != 0) rows = hull(rows, {down(read.begin), down(read.end + stage.step - 1)});
    }
    Progress& own = progress[i];
    own.wanted = own.to_run = rows;
    if (own.done.begin <= rows.begin && rows.begin < own.done.end) own.to_run.begin = own.done.end;
  }
}

std::vector<Span> Bands::wanted(std::int64_t band) const {
  std::vector<Progress> progress(stages.size());
  advance(band, progress);
  std::vector<Span> rows(stages.size());
  std::ranges::transform(progress, rows.begin(), &Progress::wanted);
  return rows;
}

}  // namespace dc::runtime
