/// Whether some file could be under both. A folder covers all that is in it, and a pattern covers
/// the folder above its first wildcard.
pub fn overlap(one: &str, other: &str) -> bool {
    fixed_parts(one).iter().zip(fixed_parts(other)).all(|(one, other)| *one == other)
}

fn fixed_parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/').take_while(|part| !part.contains(['*', '?'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts
}
