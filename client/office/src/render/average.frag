// A pixel's middle lies between its four samples, so one lookup averages them.

in vec2 at;

uniform sampler2D samples;

out vec4 pixel;

void main() {
    pixel = texture(samples, at);
}
