// For parts that are coloured pixel by pixel.

void main() {
    place();
}
