// Lights what moves at its vertices. Its triangles are a pixel or two wide, and a software renderer
// runs the fragment shader on sixteen pixels for each.

out vec3 color;

// A chair has a stand-in in the shadow map, so the lookup starts above the furniture.
float sunlight() {
    vec3 beyond = world + to_sun * max(0.0, 1.5 - world.y) / to_sun.y;
    float lit = textureLod(shadow_map, (to_shadow * vec4(beyond, 1.0)).xyz * 0.5 + 0.5, 0.0);
    return lit * mix(0.3, 1.0, smoothstep(0.35, 0.8, world.y));
}

void main() {
    place();
    float open = mix(0.62, 1.1, smoothstep(0.1, 1.1, world.y));
    // People stay in colour, even where no lamp is near.
    vec3 lamp = from_lamps(world, world_normal) * 0.6 + lamps * 0.26 * max(dot(world_normal, to_camera), 0.0);
    color = shade(albedo, finish, world_normal, sunlight(), open, lamp);
}
