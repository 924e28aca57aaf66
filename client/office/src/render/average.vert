// `corner` runs from 0 to 1 across and up the picture.

layout(location = 0) in vec2 corner;

out vec2 at;

void main() {
    at = corner;
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
}
