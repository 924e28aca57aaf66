// The light on a solid part. Put in front of building.frag and figure.vert.

uniform vec3 to_camera;
uniform vec3 to_sun;
uniform vec3 sun;
uniform vec3 sky;
uniform vec3 bounce;
uniform mat4 to_shadow;
uniform sampler2DShadow shadow_map;
uniform float lamps;
uniform sampler3D lamplight;
uniform vec3 lamplight_origin;
uniform vec3 lamplight_extent;
uniform float brightest_lamplight;

// Leaves colours as they are up to 0.75, and rolls what is brighter off towards white.
vec3 tone_map(vec3 color) {
    float peak = max(color.r, max(color.g, color.b));
    float mapped = min(peak, 0.75) + 0.25 * (1.0 - exp(-4.0 * max(peak - 0.75, 0.0)));
    return mix(color * mapped / max(peak, 1e-4), vec3(mapped), min(0.3 * (peak - mapped), 1.0));
}

// It is looked up a little way out from the surface, so the side towards a lamp is brighter.
vec3 from_lamps(vec3 world, vec3 n) {
    if (lamps == 0.0) return vec3(0.0);
    vec3 at = (world + n * 0.22 - lamplight_origin) / lamplight_extent;
    vec3 stored = textureLod(lamplight, at, 0.0).rgb;
    bool is_indoors = at == clamp(at, 0.0, 1.0);
    return is_indoors ? stored * stored * brightest_lamplight * lamps : vec3(0.0);
}

// `sunlit` is the share of the sun that arrives, and `open` the share of the sky.
vec3 shade(vec3 albedo, int finish, vec3 n, float sunlit, float open, vec3 lamp) {
    float head_on = max(dot(n, to_camera), 0.0);
    if (finish == GLOW) return to_srgb(albedo * (0.68 + 0.32 * head_on) + 0.14 * pow(head_on, 8.0));
    float direct = max(dot(n, to_sun), 0.0) * sunlit;
    // Light that has bounced stays warm, so corners do not turn grey.
    vec3 fill = mix(bounce, sky, 0.5 + 0.5 * n.y) * mix(vec3(0.2, 0.13, 0.1), vec3(1.0), open);
    fill *= 1.0 + 0.32 * head_on;
    float glint = pow(max(dot(n, normalize(to_sun + to_camera)), 0.0), 60.0) * (finish == GLOSS ? 0.5 : 0.06);
    vec3 color = tone_map(albedo * (fill + lamp * open + sun * direct * mix(0.75, 1.0, open)) + sun * glint * direct);
    return to_srgb(finish == LAMP ? mix(color, albedo * vec3(1.07, 1.0, 0.86), min(2.5 * lamps, 1.0)) : color);
}
