//! What a message may hold.

use base64::prelude::{BASE64_STANDARD, Engine};
use bullpen_agent::driver::Image;
use bullpen_dbus::{Error, check_message_size};

#[derive(Clone)]
pub struct Content {
    pub text: String,
    pub images: Vec<Image>,
}

impl Content {
    /// Each image is in Base64.
    pub fn new(text: String, images: Vec<String>) -> Result<Self, Error> {
        if text.trim().is_empty() && images.is_empty() {
            return Err(Error::InvalidArgument("the message is empty".to_owned()));
        }
        let decoded_bytes = |image: &String| image.trim_end_matches('=').len() * 3 / 4;
        check_message_size(text.len() + images.iter().map(decoded_bytes).sum::<usize>())?;
        let refusal =
            || Error::InvalidArgument("an image has to be a PNG, JPEG, GIF or WebP file".to_owned());
        let image = |base64: String| {
            let media_type =
                BASE64_STANDARD.decode(&base64).ok().as_deref().and_then(media_type).ok_or_else(refusal)?;
            Ok(Image { media_type: media_type.to_owned(), base64 })
        };
        Ok(Self { text, images: images.into_iter().map(image).collect::<Result<_, Error>>()? })
    }
}

/// The four kinds that the model takes.
fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
