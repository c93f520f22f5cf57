#include "Analysis/Layout.h"
#include "Analysis/Offsets.h"
#include "Analysis/Polynomial.h"

#include <gtest/gtest.h>

namespace cotan {
namespace {

TEST(Offsets, OverlapAgreesWithEnumeration) {
  for (const int64_t stride : {0, 4, 12})
    for (const int64_t otherStride : {0, 8, 18})
      for (int64_t start = -9; start < 20; ++start) {
        bool meets = false;
        for (int64_t i = -20; i < 20; ++i)
          for (int64_t j = -20; j < 20; ++j)
            meets |= start + i * stride < 2 + j * otherStride + 2 &&
                     2 + j * otherStride < start + i * stride + 1;
        EXPECT_EQ(Offsets::of(start, stride).overlaps(1, Offsets::of(2, otherStride), 2), meets)
            << start << " " << stride << " " << otherStride;
      }
}

TEST(Offsets, JoinHoldsBoth) {
  EXPECT_EQ(Offsets{8}.join({48}), (Offsets{8, 40}));
  EXPECT_EQ((Offsets{8, 40}.join({16})), (Offsets{0, 8}));
}

TEST(Layout, MergesRunsAndSurvivesText) {
  Layout layout{40, {}};
  layout.append({8, Layout::Scalar::Double, 1});
  ASSERT_TRUE(layout.appendRepeated(*Layout::parse("8:0d1"), 16, 16));
  layout.append({32, Layout::Scalar::Pointer, 1});
  EXPECT_EQ(layout.str(), "40:8d3,32p1");
  EXPECT_EQ(Layout::parse(layout.str()), layout);
  EXPECT_FALSE(layout.isUniform());
  for (const char *text : {"", "0:", "8", "8:0x1", "8:0d"})
    EXPECT_EQ(Layout::parse(text), std::nullopt) << text;
}

TEST(Polynomial, LooksOnlyThroughWhatCannotWrap) {
  MLIRContext context;
  context.loadDialect<CotanDialect>();
  const Location loc = UnknownLoc::get(&context);
  const OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  Block &block = *module.get().getBody();
  Builder b(loc, &block);
  const Value row = block.addArgument(b.getI32Type(), loc),
              side = block.addArgument(b.getI32Type(), loc);
  const auto index = [&](arith::IntegerOverflowFlags flags) {
    const Value next = arith::AddIOp::create(b, row, b.integer(1, row.getType()), flags);
    return Polynomial::of(
        arith::ExtSIOp::create(b, b.getI64Type(), arith::MulIOp::create(b, next, side, flags)));
  };
  const Polynomial exact = index(arith::IntegerOverflowFlags::nsw);
  EXPECT_TRUE(exact.coefficient(row) == Polynomial::of(side));
  EXPECT_TRUE(exact.without(row) == Polynomial::of(side));
  EXPECT_EQ(index(arith::IntegerOverflowFlags::none).coefficient(row).size(), 0U);
}

} // namespace
} // namespace cotan
