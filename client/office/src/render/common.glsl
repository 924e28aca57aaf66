// Put in front of every shader, after the version line.

precision highp float;
precision highp int;
precision highp sampler2DShadow;
precision highp sampler3D;

// The numbers of `finish_code` in instances.rs.
const int GLOSS = 1, WOOD = 2, GLOW = 3, SKY = 4, SCREEN = 5, PATCH = 6, RING = 7;
const int CARPET = 8, TERRAZZO = 9, GLASS = 10, LAMP = 11, POOL = 12;

vec3 to_linear(vec3 srgb) {
    return pow(srgb, vec3(2.2));
}

vec3 to_srgb(vec3 linear) {
    return pow(linear, vec3(1.0 / 2.2));
}

// Noise from 0 to 1 that is even over any few neighbouring pixels.
float dither(vec2 pixel) {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}
