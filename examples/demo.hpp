#pragma once

#include <dotcompute/device.hpp>

#include "picture.hpp"

// Each runs one function on the device and in a plain loop, and prints both times. It throws if the results differ.
Picture draw_mandelbrot(const dc::Device& device);
Picture sharpen(const dc::Device& device, const Picture& picture);
