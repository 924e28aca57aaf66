// Stretches one of the shared meshes into a part. Put in front of part.vert and figure.vert.

layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 row_x;
layout(location = 3) in vec4 row_y;
layout(location = 4) in vec4 row_z;
layout(location = 5) in vec4 half_size_and_rounding;
layout(location = 6) in vec3 taper_finish_amount;
layout(location = 7) in vec3 srgb;

uniform mat4 to_clip;

out vec3 world;
out vec3 world_normal;
out vec3 local;
flat out vec3 half_size;
// The colour as it was given, and in linear space.
flat out vec3 paint;
flat out vec3 albedo;
flat out int finish;
flat out float amount;

void place() {
    half_size = half_size_and_rounding.xyz;
    float rounding = half_size_and_rounding.w;
    float taper = taper_finish_amount.x;
    local = corner * (half_size - rounding) + normal * rounding;
    float height = max(2.0 * half_size.y, 1e-4);
    local.xz *= mix(1.0, taper, local.y / height + 0.5);

    mat3 linear = transpose(mat3(row_x.xyz, row_y.xyz, row_z.xyz));
    world = linear * local + vec3(row_x.w, row_y.w, row_z.w);
    gl_Position = to_clip * vec4(world, 1.0);

    vec3 sloped = normal;
    sloped.y += length(normal.xz) * (1.0 - taper) * half_size.x / height;
    // With no shear, dividing by each axis's squared scale gives the inverse transpose.
    vec3 scale_squared = vec3(dot(linear[0], linear[0]), dot(linear[1], linear[1]), dot(linear[2], linear[2]));
    world_normal = normalize(linear * (sloped / scale_squared));

    paint = srgb;
    albedo = to_linear(srgb);
    finish = int(taper_finish_amount.y);
    amount = taper_finish_amount.z;
}
