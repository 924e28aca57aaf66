//! What the `usage` of a reply charges for.

use std::borrow::Cow;

use bullpen_agent::models::{Terms, Tokens};
use serde::Deserialize;

/// Borrows even inside an `Option`.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// A reply's usage, or that of one of its iterations, which are the requests that the server made for it.
#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Usage<'a> {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<ByLifetime>,
    server_tool_use: Option<ServerTools>,
    speed: Option<Word>,
    inference_geo: Option<Word>,
    service_tier: Option<Word>,
    iterations: Option<Vec<Usage<'a>>>,
    /// These two are an iteration's.
    #[serde(rename = "type")]
    kind: Option<Word>,
    model: Option<Text<'a>>,
}

/// The values that change a price.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Word {
    Fast,
    Us,
    Batch,
    Message,
    FallbackMessage,
    AdvisorMessage,
    Compaction,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct ByLifetime {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}

/// Fetching a page costs only its tokens.
#[derive(Clone, Copy, Deserialize)]
struct ServerTools {
    web_search_requests: Option<u32>,
}

impl Usage<'_> {
    pub fn tokens(&self) -> Tokens {
        let count = |tokens: Option<u32>| u64::from(tokens.unwrap_or(0));
        let by_lifetime = self.cache_creation.unwrap_or_default();
        let cache_write_1h = count(by_lifetime.ephemeral_1h_input_tokens);
        Tokens {
            input: count(self.input_tokens),
            output: count(self.output_tokens),
            cache_read: count(self.cache_read_input_tokens),
            cache_write: count(self.cache_creation_input_tokens)
                .max(cache_write_1h + count(by_lifetime.ephemeral_5m_input_tokens)),
            cache_write_1h,
            searches: count(self.server_tool_use.and_then(|tools| tools.web_search_requests)),
            stated_nano_usd: 0,
        }
    }

    pub fn terms(&self) -> Terms {
        let mut terms = Terms::empty();
        terms.set(Terms::FAST, self.speed == Some(Word::Fast));
        terms.set(Terms::US_ONLY, self.inference_geo == Some(Word::Us));
        terms.set(Terms::BATCH, self.service_tier == Some(Word::Batch));
        terms
    }

    /// The tokens of the reply's last request, which had the whole conversation. The reply's own figures
    /// count the conversation once for each request.
    pub fn last_request(&self) -> Tokens {
        let is_own = |one: &&Self| one.kind == Some(Word::Message) || one.kind == Some(Word::FallbackMessage);
        let last = self.iterations.iter().flatten().rfind(is_own).map(Self::tokens);
        last.filter(|tokens| tokens.prompt() > 0).unwrap_or_else(|| self.tokens())
    }

    /// The iterations that are billed on top of the reply's own figures, each with its model if it names one.
    pub fn asides(&self) -> impl Iterator<Item = (Option<&str>, Tokens, Terms)> {
        let iterations = self.iterations.as_deref().unwrap_or_default();
        let has_fallen_back = iterations.iter().any(|one| one.kind == Some(Word::FallbackMessage));
        iterations.iter().filter_map(move |one| {
            let (tokens, terms) = (one.tokens(), self.terms() | Terms::ASIDE);
            let terms = match one.kind? {
                // Fast mode is the session's model's, and not its advisor's.
                Word::AdvisorMessage => terms - Terms::FAST,
                Word::Compaction => terms,
                // A model that declines before it has written anything is not paid.
                Word::Message if has_fallen_back && tokens.output > 0 => terms,
                _ => return None,
            };
            Some((one.model.as_ref().map(|model| &*model.0), tokens, terms))
        })
    }
}
