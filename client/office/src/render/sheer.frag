// A soft patch, a ring or a pane of glass, with premultiplied alpha.

in vec3 local;
flat in vec3 half_size;
flat in vec3 paint;
flat in int finish;
flat in float amount;

uniform float lamps;

out vec4 pixel;

const float RING_WIDTH = 0.07;

void main() {
    float inside = half_size.x - length(local.xz);
    float edge = fwidth(inside);
    float cover;
    if (finish == GLASS) {
        float slant = fract((local.x + 0.6 * local.y) * 0.55 + 0.2);
        float gleam = step(slant, 0.16) + 0.7 * step(abs(slant - 0.24), 0.02);
        cover = (0.13 + 0.1 * gleam) * (1.0 - 0.6 * lamps);
    } else if (finish == RING) {
        cover = amount * smoothstep(0.0, edge, inside) * (1.0 - smoothstep(RING_WIDTH, RING_WIDTH + edge, inside));
    } else {
        cover = amount * smoothstep(0.0, 0.8 * half_size.x, inside) * (finish == POOL ? lamps : 1.0);
    }
    pixel = vec4(paint, 1.0) * cover;
}
