// tex, tld4 and txq on textures of every format, addressing and filter.
#include <cstring>

#include "words.cuh"

using namespace conformance;

// A form writes r0-r3 from the texture t, the coordinates x and y, and their floors i and j.
#define R4 " {r0,r1,r2,r3}, "
#define EACH_FORM(X)                                                                 \
  X(plane, "tex.2d.v4.f32.f32" R4 "[t, {x,y}]")                                      \
  X(line, "tex.1d.v4.f32.f32" R4 "[t, {x}]")                                         \
  X(index, "tex.1d.v4.u32.s32" R4 "[t, {i}]")                                        \
  X(indices, "tex.2d.v4.s32.s32" R4 "[t, {i,j}]")                                    \
  X(offset, "tex.2d.v4.f32.f32" R4 "[t, {x,y}], {-3, 2}")                            \
  X(level, "tex.level.2d.v4.f32.f32" R4 "[t, {x,y}], 0f00000000")                    \
  X(gradient, "tex.grad.2d.v4.f32.f32" R4 "[t, {x,y}], {x,y}, {y,x}")                \
  X(pairs, "tex.2d.v2.f16x2.f32 {r0,r1}, [t, {x,y}]")                                \
  X(resident, "tex.2d.v4.f32.f32 {r0,r1,r2,r3}|p, [t, {x,y}]; selp.b32 r3, 1, 0, p") \
  X(gather_red, "tld4.r.2d.v4.f32.f32" R4 "[t, {x,y}]")                              \
  X(gather_alpha, "tld4.a.2d.v4.f32.f32" R4 "[t, {x,y}]")                            \
  X(sizes, "txq.width.b32 r0, [t]; txq.height.b32 r1, [t]; txq.depth.b32 r2, [t]")

#define NAME(name, text) name,
enum class Form : std::uint8_t { EACH_FORM(NAME) };

__global__ void fetch(Form form, cudaTextureObject_t texture, const float2* coordinates, uint4* results) {
  const float2 at = coordinates[threadIdx.x];
  asm volatile(
      ".reg .b32 r<4>, i, j; .reg .f32 x, y; .reg .b64 t; .reg .pred p; mov.b64 t, %0; mov.f32 x, %1; mov.f32 y, %2;"
      "cvt.rmi.s32.f32 i, x; cvt.rmi.s32.f32 j, y; mov.b32 r2, 0; mov.b32 r3, 0;" ::"l"(texture),
      "f"(at.x), "f"(at.y));
#define RUN(name, text) \
  if (form == Form::name) asm volatile(text ";");
  EACH_FORM(RUN)
  asm volatile("st.v4.b32 [%0], {r0,r1,r2,r3};" ::"l"(results + threadIdx.x));
}

constexpr int points = 1024;

enum class Texels : std::uint8_t { random, moderate, one_hot };

struct Sampling {
  const char* name;
  cudaChannelFormatKind kind;
  int bits, channels;
  cudaTextureReadMode read;
  Texels texels = Texels::random;
  int width = 13, height = 6;

  int pitch() const { return (width * 16 + 255) / 256 * 256; }
};

Words texels_of(const Sampling& sampling) {
  const int pitch = sampling.pitch();
  Words words = random_words(sampling.height * pitch / 4, 3);
  for (int index = 0; index < static_cast<int>(words.size()); ++index) {
    Word& word = words[index];
    const int x = index % (pitch / 4) / 4, y = index / (pitch / 4);
    if (sampling.texels == Texels::one_hot) word = index % 4 == x % 2 + y % 2 * 2 ? 0x3f80'0000 : 0;
    if (sampling.texels == Texels::moderate)
      word = sampling.bits == 32 ? (word & 0x83ff'ffff) | 0x3c00'0000 : (word & 0x9fff'9fff) | 0x2000'2000;
    if (sampling.texels == Texels::random && word % 8 == 0) word &= word % 16 == 0 ? 0x8000'8000 : 0x807f'80ff;
    if (sampling.texels == Texels::random && word % 16 == 1)
      word = word % 32 == 1 ? 0x7f80'7c00 + (word >> 31) : 0xff80'0000;
  }
  return words;
}

// From a whole texture before it to one after: quarters of a texel, neighbours of the steps of a weight, and any.
Words coordinates(const Sampling& sampling, bool normalized) {
  constexpr float edges[]{0.0F,  -0.0F,    1e-40F,   -1e-40F,   -1e-9F, 1.0F,        1e9F,  -1e9F,
                          3e38F, 70000.3F, INFINITY, -INFINITY, NAN,    0.99999994F, -1.0F, 2.0F};
  Words words = random_words(2 * points, 4);
  for (int index = 0; index < 2 * points; ++index) {
    const int size = index % 2 == 0 ? sampling.width : sampling.height, point = index / 2;
    const int steps = point < 256 ? 4 : point < 512 ? 512 : size < 16 ? 1 << 18 : 1 << 12;
    const int spread = point % 2 == 0 ? 1 : 3;
    const int step = static_cast<int>(words[index] % (spread * size * steps)) - spread / 2 * size * steps;
    float value = static_cast<float>(step) / static_cast<float>(steps);
    if (normalized) value /= static_cast<float>(size);
    if (point < 32 && point % 2 == index % 2) value = edges[point / 2];
    std::memcpy(&words[index], &value, sizeof value);
  }
  return words;
}

Words sample(Form form, const Sampling& sampling, cudaTextureDesc description, cudaResourceType type) {
  const auto bits = [&](int channel) { return channel < sampling.channels ? sampling.bits : 0; };
  const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3), sampling.kind};
  const std::size_t width = sampling.width, height = sampling.height, pitch = sampling.pitch();
  const std::size_t row_bytes = width * sampling.channels * sampling.bits / 8;
  const DeviceWords texels(texels_of(sampling));
  cudaResourceDesc resource{};
  resource.resType = type;
  cudaArray_t array = nullptr;
  if (type == cudaResourceTypeLinear) resource.res.linear = {texels.data(), format, row_bytes};
  if (type == cudaResourceTypePitch2D) resource.res.pitch2D = {texels.data(), format, width, height, pitch};
  if (type == cudaResourceTypeArray) {
    const bool flat = form == Form::line;
    check(cudaMallocArray(&array, &format, width, flat ? 0 : height, flat ? 0 : cudaArrayTextureGather));
    check(
        cudaMemcpy2DToArray(array, 0, 0, texels.data(), pitch, row_bytes, flat ? 1 : height, cudaMemcpyDeviceToDevice));
    resource.res.array.array = array;
  }
  description.readMode = sampling.read;
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  const DeviceWords at(coordinates(sampling, description.normalizedCoords != 0)), results(Words(4 * points));
  fetch<<<1, points>>>(form, texture, reinterpret_cast<const float2*>(at.data()),
                       reinterpret_cast<uint4*>(results.data()));
  Words words = results.read();
  cudaDestroyTextureObject(texture);
  cudaFreeArray(array);
  return words;
}

cudaTextureDesc describe(int addressing, bool normalized, bool filtered) {
  cudaTextureDesc description{};
  description.addressMode[0] = description.addressMode[1] = static_cast<cudaTextureAddressMode>(addressing);
  description.normalizedCoords = normalized ? 1 : 0;
  description.filterMode = filtered ? cudaFilterModeLinear : cudaFilterModePoint;
  return description;
}

int main(int argc, char** argv) {
  const Printer print(argc, argv);
  constexpr auto floating = cudaChannelFormatKindFloat, with_sign = cudaChannelFormatKindSigned,
                 no_sign = cudaChannelFormatKindUnsigned;
  constexpr auto as_is = cudaReadModeElementType, scaled = cudaReadModeNormalizedFloat;
  constexpr Sampling weights{"weights", floating, 32, 4, as_is, Texels::one_hot},
      floats{"f32x4", floating, 32, 4, as_is, Texels::moderate};

  for (const int addressing : {0, 1, 2, 3})
    for (const bool normalized : {false, true}) {
      const std::string mode = " addressing " + std::to_string(addressing) + (normalized ? " normalized" : "");
      const auto point = describe(addressing, normalized, false), linear = describe(addressing, normalized, true);
      print("point" + mode, sample(Form::plane, floats, point, cudaResourceTypePitch2D));
      print("1D point" + mode, sample(Form::line, floats, point, cudaResourceTypeArray));
      print("weights" + mode, sample(Form::plane, weights, linear, cudaResourceTypeArray));
      print("1D weights" + mode, sample(Form::line, weights, linear, cudaResourceTypeArray));
      print("gather" + mode, sample(Form::gather_alpha, floats, point, cudaResourceTypeArray));
      print("offset" + mode, sample(Form::offset, floats, point, cudaResourceTypeArray));
      print("indices" + mode, sample(Form::indices, floats, point, cudaResourceTypeArray));
    }

  for (const Sampling& sampling : {floats,
                                   {"any f32x2", floating, 32, 2, as_is},
                                   {"f16x4", floating, 16, 4, as_is, Texels::moderate},
                                   {"any f16", floating, 16, 1, as_is},
                                   {"u8x4 scaled", no_sign, 8, 4, scaled},
                                   {"s8x4 scaled", with_sign, 8, 4, scaled},
                                   {"u16x4 scaled", no_sign, 16, 4, scaled},
                                   {"s16x4 scaled", with_sign, 16, 4, scaled},
                                   {"u8", no_sign, 8, 1, as_is},
                                   {"s8x2", with_sign, 8, 2, as_is},
                                   {"u16x2", no_sign, 16, 2, as_is},
                                   {"s16", with_sign, 16, 1, as_is},
                                   {"s32x2", with_sign, 32, 2, as_is}}) {
    const std::string name = sampling.name;
    auto bordered = describe(3, false, false);
    print("fetch " + name, sample(Form::index, sampling, describe(1, false, false), cudaResourceTypeLinear));
    int number = 0;
    for (const float4 colour :
         {float4{0.3F, -2.5F, 7.0F, -0.6F}, {0.7531F, 0.9999F, -0.1299F, 0.00301F}, {1e9F, 3.1e-6F, NAN, -1e-40F}}) {
      std::memcpy(bordered.borderColor, &colour, sizeof colour);
      print("border " + std::to_string(number++) + " " + name,
            sample(Form::plane, sampling, bordered, cudaResourceTypeArray));
    }
    print("gather " + name, sample(Form::gather_red, sampling, describe(1, false, false), cudaResourceTypeArray));
    if (sampling.kind != floating && sampling.read == as_is) continue;
    print("filter " + name, sample(Form::plane, sampling, describe(1, false, true), cudaResourceTypeArray));
    print("1D filter " + name, sample(Form::line, sampling, describe(1, false, true), cudaResourceTypeArray));
  }

  for (const int2 size : {int2{300, 70}, {5000, 3}, {3, 9001}, {20011, 2}, {60001, 2}, {100001, 1}})
    for (const bool normalized : {false, true}) {
      const std::string name =
          std::to_string(size.x) + "x" + std::to_string(size.y) + (normalized ? " normalized" : "");
      const auto sized = [&](Sampling sampling, bool filtered) {
        sampling.width = size.x;
        sampling.height = size.y;
        return sample(Form::plane, sampling, describe(0, normalized, filtered), cudaResourceTypePitch2D);
      };
      print("point " + name, sized(floats, false));
      print("weights " + name, sized(weights, true));
    }

  const auto clamped = describe(1, false, false);
  print("level", sample(Form::level, floats, clamped, cudaResourceTypeArray));
  print("gradient", sample(Form::gradient, floats, clamped, cudaResourceTypeArray));
  print("halves", sample(Form::pairs, floats, clamped, cudaResourceTypeArray));
  print("resident", sample(Form::resident, floats, clamped, cudaResourceTypeArray));
  print("sizes", sample(Form::sizes, floats, clamped, cudaResourceTypeArray));
  print("sizes of linear memory", sample(Form::sizes, floats, clamped, cudaResourceTypeLinear));
}
