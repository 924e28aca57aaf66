//! A check of frontmatter before the YAML reader gets it.

use std::mem::MaybeUninit;

use libyaml_rs::{self as libyaml, yaml_token_type_t as Token};

/// The reader's time grows with the square of the depth.
const MOST_NESTING: usize = 64;

pub fn check_nesting(text: &str) -> Result<(), String> {
    let has_brackets_enough = memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(MOST_NESTING).is_some();
    match has_brackets_enough && is_too_deep(text) {
        true => Err(format!("it is nested more than {MOST_NESTING} deep")),
        false => Ok(()),
    }
}

/// Only the reader's own scanner knows which brackets are in quotes or comments, and the reader has no limit to set.
fn is_too_deep(text: &str) -> bool {
    let (mut parser, mut token, mut depth) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0_usize);
    let (parser, token) = (parser.as_mut_ptr(), token.as_mut_ptr());
    // SAFETY: The parser does not move, and is deleted before the text can go. A token is read only after a scan has
    // filled it.
    unsafe {
        assert!(libyaml::yaml_parser_initialize(parser).ok);
        libyaml::yaml_parser_set_encoding(parser, libyaml::YAML_UTF8_ENCODING);
        libyaml::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        while depth <= MOST_NESTING && libyaml::yaml_parser_scan(parser, token).ok {
            let kind = (*token).type_;
            libyaml::yaml_token_delete(token);
            match kind {
                Token::YAML_FLOW_SEQUENCE_START_TOKEN | Token::YAML_FLOW_MAPPING_START_TOKEN => depth += 1,
                Token::YAML_FLOW_SEQUENCE_END_TOKEN | Token::YAML_FLOW_MAPPING_END_TOKEN => {
                    depth = depth.saturating_sub(1)
                }
                Token::YAML_STREAM_END_TOKEN => break,
                _ => {}
            }
        }
        libyaml::yaml_parser_delete(parser);
    }
    depth > MOST_NESTING
}
