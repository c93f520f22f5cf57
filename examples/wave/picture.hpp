// Writes square maps side by side as a PNG.
#pragma once

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

/// `centre` is drawn white, and `centre` plus or minus `range` red or blue. False if the file
/// cannot be written.
inline bool write_picture(const char *path, const std::vector<std::vector<double>> &maps, int side,
                          double centre, double range) {
  constexpr int zoom = 2, gap = 8;
  constexpr double red[] = {178, 24, 43}, blue[] = {33, 102, 172}, white = 247, grey = 90;
  const int height = zoom * side + 2 * gap, pitch = zoom * side + gap;
  const int width = static_cast<int>(maps.size()) * pitch + gap;
  std::vector<uint8_t> pixels;
  for (int y = -gap; y < height - gap; ++y)
    for (int x = -gap; x < width - gap; ++x) {
      const bool inside = x >= 0 && y >= 0 && y < zoom * side && x % pitch < zoom * side;
      const double value = inside ? maps[x / pitch][y / zoom * side + x % pitch / zoom] : centre;
      const double weight = std::min(std::fabs(value - centre) / range, 1.0);
      for (const double full : value > centre ? red : blue)
        pixels.push_back(static_cast<uint8_t>(inside ? white + weight * (full - white) : grey));
    }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  return png_image_write_to_file(&image, path, 0, pixels.data(), 0, nullptr) != 0;
}
