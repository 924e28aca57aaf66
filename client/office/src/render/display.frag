// A screen of code, or the sky in a window. No light falls on either.

in vec3 local;
flat in vec3 half_size;
flat in vec3 albedo;
flat in int finish;
flat in float amount;

uniform vec3 pane_top;
uniform vec3 pane_bottom;

out vec4 pixel;

float hash(float seed) {
    return fract(sin(seed * 12.9898) * 43758.5453);
}

// Indented lines of coloured words. `at` runs from 0 to 1 across and down the screen.
vec3 code(vec2 at) {
    float down = at.y * 8.0 + amount;
    float line = mod(floor(down), 256.0);
    float start = 0.08 + 0.08 * floor(hash(line) * 3.0);
    float word = (at.x - start) * 5.5 + hash(line + 0.3) * 0.5;
    bool inked = at.x > start && at.x < start + 0.25 + 0.45 * hash(line + 0.5) && fract(word) < 0.86
        && abs(fract(down) - 0.5) < 0.24 && abs(at.y - 0.5) < 0.45;
    float kind = hash(line + floor(word) * 0.17);
    vec3 ink = kind < 0.35 ? vec3(0.2, 0.55, 1.0) : kind < 0.6 ? vec3(0.25, 0.8, 0.45) : vec3(0.8);
    return inked ? mix(ink, vec3(1.0, 0.8, 0.75), albedo.r) : albedo;
}

void main() {
    vec2 across = 0.5 + 0.5 * local.xy / half_size.xy;
    vec3 pane = mix(pane_bottom, pane_top, across.y);
    pixel = vec4(finish == SKY ? pane : to_srgb(code(vec2(across.x, 1.0 - across.y))), 1.0);
}
