// A soft gradient, and the shadow of the slab on the table that it stands on.

in vec2 clip;

uniform mat4 from_clip;
uniform vec3 to_camera;
uniform vec3 top;
uniform vec3 bottom;
uniform vec3 model_min;
uniform vec3 model_max;

out vec4 pixel;

void main() {
    vec3 seen = (from_clip * vec4(clip, 0.0, 1.0)).xyz;
    vec2 table = (seen + to_camera * (model_min.y - seen.y) / to_camera.y).xz;
    float away = length(max(max(model_min.xz - table, table - model_max.xz), 0.0));
    float shadow = 0.2 * exp(-7.0 * away) + 0.17 * exp(-1.3 * away);
    vec3 color = mix(bottom, top, 0.5 + 0.5 * clip.y) * (1.0 - shadow);
    pixel = vec4(color + (dither(gl_FragCoord.xy) - 0.5) / 128.0, 1.0);
}
