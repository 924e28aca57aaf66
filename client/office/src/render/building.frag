// Lights what stands still. It is drawn seldom, so it can afford soft shadows and patterns.

in vec3 world;
in vec3 world_normal;
in vec3 local;
flat in vec3 half_size;
flat in vec3 albedo;
flat in int finish;

uniform float shadow_texel;
uniform sampler3D distances;
uniform vec3 distances_origin;
uniform vec3 distances_extent;
uniform vec2 distances_range;

out vec4 pixel;

const int SHADOW_TAPS = 8;
const float PENUMBRA = 0.055;

// The taps lie in the surface's own plane, so a wide filter needs no wide bias.
float sunlight(vec3 n) {
    vec3 center = (to_shadow * vec4(world + n * shadow_texel * 1.6, 1.0)).xyz * 0.5 + 0.5;
    vec3 u = normalize(cross(n, abs(n.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    float turn = 6.2832 * dither(gl_FragCoord.xy);
    vec3 v = cross(n, u);
    vec3 across = mat3(to_shadow) * (u * cos(turn) + v * sin(turn)) * (0.5 * PENUMBRA);
    vec3 along = mat3(to_shadow) * (v * cos(turn) - u * sin(turn)) * (0.5 * PENUMBRA);
    float lit = 0.0;
    for (int tap = 0; tap < SHADOW_TAPS; tap++) {
        float angle = 2.4 * float(tap);
        float radius = sqrt((float(tap) + 0.5) / float(SHADOW_TAPS));
        lit += texture(shadow_map, center + (across * cos(angle) + along * sin(angle)) * radius);
    }
    return lit / float(SHADOW_TAPS);
}

// In the open, a point `reach` off the surface is that far from everything.
float crowding(vec3 n, float reach) {
    float stored = texture(distances, (world + n * reach - distances_origin) / distances_extent).r;
    return clamp(1.0 - mix(distances_range.x, distances_range.y, stored) / reach, 0.0, 1.0);
}

float openness(vec3 n) {
    return (1.0 - 0.36 * crowding(n, 0.11)) * (1.0 - 0.34 * crowding(n, 0.27)) * (1.0 - 0.34 * crowding(n, 0.58));
}

vec3 scatter(vec2 cell) {
    vec3 mixed = fract(cell.xyx * vec3(0.1031, 0.103, 0.0973));
    mixed += dot(mixed, mixed.yxz + 33.33);
    return fract((mixed.xxy + mixed.yzz) * mixed.zyx);
}

vec3 patterned(vec3 color) {
    if (finish == WOOD) {
        float wander = sin(local.x * 2.1 + half_size.x * 40.0) + 0.5 * sin(local.x * 5.3 + local.z * 9.0);
        return color * (1.0 + 0.035 * sin((local.z + local.y) * 95.0 + wander * 2.4));
    }
    if (finish == CARPET) {
        return color * (0.93 + 0.14 * scatter(floor((world.xz + world.y) * 55.0)).x);
    }
    if (finish == TERRAZZO) {
        // One chip to a cell, of any size, slant and one of four stones.
        vec2 at = mat2(0.8, 0.6, -0.6, 0.8) * world.xz * 5.5;
        vec3 chance = scatter(floor(at) + 500.0);
        vec2 off = fract(at) - 0.25 - 0.5 * chance.xy;
        float reach = abs(off.x + off.y * (chance.y - 0.5) * 1.5) + abs(off.y) * (0.8 + chance.x);
        float stone = fract(chance.z * 17.0);
        vec3 chip = stone < 0.3 ? vec3(0.6, 0.34, 0.25) : stone < 0.55 ? vec3(0.33, 0.42, 0.4) : stone < 0.8 ? vec3(0.48) : vec3(0.93);
        return reach < 0.07 + 0.2 * chance.z * chance.z ? mix(color, chip, 0.8) : color;
    }
    return color;
}

void main() {
    vec3 n = normalize(world_normal);
    vec3 lamp = from_lamps(world, n) * (0.72 + 0.28 * n.y);
    pixel = vec4(shade(patterned(albedo), finish, n, sunlight(n), openness(n), lamp), 1.0);
}
