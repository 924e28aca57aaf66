//! The one table of models: names, aliases, context sizes, prices and colours.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bullpen_base::yaml;
use serde::{Deserialize, Deserializer};

const BUILT_IN: &str = include_str!("../../../data/models.yaml");
/// Totals are kept for each band of prompt sizes, so a price can change only between two bands.
const BAND_TOKENS: u64 = 100_000;
/// A model with a smaller context can often be run with this one.
pub const LARGE_CONTEXT: u64 = 1_000_000;
/// That of a model whose entry names none.
const USUAL_PROGRAM: &str = "claude";
const UNKNOWN_COLOR: &str = "#8a8f98";
/// These three are the same for every model.
const US_ONLY_FACTOR: f64 = 1.1;
const BATCH_FACTOR: f64 = 0.5;
const SEARCH_USD: f64 = 0.01;

bitflags::bitflags! {
    /// The terms on which tokens were sold. The ledger stores the bits, so none is ever changed.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Terms: u8 {
        const FAST = 1;
        /// The model ran in the United States only.
        const US_ONLY = 2;
        const BATCH = 4;
        /// They were spent beside a reply, as by an advisor, and are no reply of their own.
        const ASIDE = 8;
        /// Their program has stated their price, which holds whatever the table says.
        const PRICED = 16;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour, and costs more.
    pub cache_write_1h: u64,
    /// Searches of the web. They are no tokens, and each has a price.
    pub searches: u64,
    /// For those that are [`Terms::PRICED`], in billionths of a US dollar.
    pub stated_nano_usd: u64,
}

impl Tokens {
    /// Of each kind, the larger count: a reply's earlier lines and its copies may say less.
    pub fn max(self, other: Self) -> Self {
        Self {
            input: self.input.max(other.input),
            output: self.output.max(other.output),
            cache_read: self.cache_read.max(other.cache_read),
            cache_write: self.cache_write.max(other.cache_write),
            cache_write_1h: self.cache_write_1h.max(other.cache_write_1h),
            searches: self.searches.max(other.searches),
            stated_nano_usd: self.stated_nano_usd.max(other.stated_nano_usd),
        }
    }

    pub fn total(self) -> u64 {
        self.input + self.output + self.cache_read + self.cache_write
    }

    /// The size of the conversation that the model was given.
    pub fn prompt(self) -> u64 {
        self.total() - self.output
    }

    /// Which band the prompt of a request with these tokens falls in.
    pub fn band(self) -> u64 {
        self.prompt().saturating_sub(1) / BAND_TOKENS
    }
}

/// A row as it is written. One for a known model changes only what it names.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    name: Option<String>,
    aliases: Option<Vec<String>>,
    /// Those whose menus of models have it.
    programs: Option<Vec<String>>,
    color: Option<Color>,
    context: Option<u64>,
    input: Option<Price>,
    output: Option<Price>,
    cache_read: Option<Price>,
    cache_write_5m: Option<Price>,
    cache_write_1h: Option<Price>,
    /// What fast mode multiplies every price by.
    fast_factor: Option<Price>,
    /// What a prompt of more than `long_above` tokens multiplies every price by.
    long_factor: Option<Price>,
    long_above: Option<u64>,
}

/// A fault in an entry: the model, the field, and what is wrong.
pub type Fault = (String, &'static str, String);

#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    /// The programs whose menus have it.
    pub programs: Vec<String>,
    pub color: String,
    pub context: u64,
    /// In US dollars for a million tokens.
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write_5m: f64,
    pub cache_write_1h: f64,
    fast_factor: f64,
    long_factor: f64,
    first_long_band: u64,
    /// The user has stated its context size, which then holds whatever a program assumes.
    has_own_context: bool,
    release: Option<Release>,
}

impl Model {
    fn new(id: String, entry: Entry) -> Result<Self, Fault> {
        let (Some(Price(input)), Some(Price(output))) = (entry.input, entry.output) else {
            return Err((id, "", "a new model needs the prices input and output".to_owned()));
        };
        let long_above = entry.long_above.unwrap_or(2 * BAND_TOKENS);
        if !long_above.is_multiple_of(BAND_TOKENS) {
            return Err((id, "long_above", format!("long_above must be a multiple of {BAND_TOKENS}")));
        }
        let or = |price: Option<Price>, default| price.map_or(default, |Price(price)| price);
        Ok(Self {
            name: bullpen_core::one_line(entry.name.as_ref().unwrap_or(&id)),
            aliases: entry.aliases.iter().flatten().map(|alias| bullpen_core::one_line(alias)).collect(),
            programs: entry.programs.unwrap_or_else(|| vec![USUAL_PROGRAM.to_owned()]),
            color: entry.color.map_or(UNKNOWN_COLOR.to_owned(), |Color(color)| color),
            context: entry.context.unwrap_or_default(),
            input,
            output,
            cache_read: or(entry.cache_read, input / 10.0),
            cache_write_5m: or(entry.cache_write_5m, input * 1.25),
            cache_write_1h: or(entry.cache_write_1h, input * 2.0),
            fast_factor: or(entry.fast_factor, 1.0),
            long_factor: or(entry.long_factor, 1.0),
            first_long_band: long_above / BAND_TOKENS,
            has_own_context: false,
            release: release_of(&id),
            id,
        })
    }

    /// In US dollars, for replies that are all of one [`Tokens::band`] and on the same terms.
    pub fn cost(&self, tokens: Tokens, band: u64, terms: Terms) -> f64 {
        let counts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write.saturating_sub(tokens.cache_write_1h), self.cache_write_5m),
            (tokens.cache_write_1h, self.cache_write_1h),
        ];
        let factors = [
            (band >= self.first_long_band, self.long_factor),
            (terms.contains(Terms::FAST), self.fast_factor),
            (terms.contains(Terms::US_ONLY), US_ONLY_FACTOR),
            (terms.contains(Terms::BATCH), BATCH_FACTOR),
        ];
        let factor: f64 = factors.iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor).product();
        let listed: f64 = counts.iter().map(|(count, price)| *count as f64 * price).sum();
        listed * factor / 1e6 + tokens.searches as f64 * SEARCH_USD
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Models(Vec<Model>);

impl Default for Models {
    fn default() -> Self {
        Self::extended(BTreeMap::new()).expect("the built-in table is tested")
    }
}

impl Models {
    /// The built-in table with the user's entries, whose aliases come first.
    pub fn extended(own: BTreeMap<String, Entry>) -> Result<Self, Fault> {
        static PARSED: LazyLock<BTreeMap<String, Entry>> =
            LazyLock::new(|| yaml::parse_strictly(BUILT_IN).expect("the built-in table is tested"));
        let mut built_in = PARSED.clone();
        let mut models = Vec::new();
        for (id, entry) in own {
            let mut aliased =
                built_in.iter().filter(|(_, known)| known.aliases.iter().flatten().any(|one| *one == id));
            if let Some((known, _)) = aliased.next() {
                return Err((
                    id,
                    "",
                    format!("that is an alias, which moves on to later models; write {known}"),
                ));
            }
            let same =
                || PARSED.iter().find(|(known, _)| is_same_model(known, &id)).map(|(_, entry)| entry.clone());
            let base = built_in.remove(&id).or_else(same).unwrap_or_default();
            let has_own_context = entry.context.is_some();
            models.push(Model { has_own_context, ..Model::new(id, entry.over(base))? });
        }
        for (id, entry) in built_in {
            models.push(Model::new(id, entry)?);
        }
        Ok(Self(models))
    }

    pub fn all(&self) -> &[Model] {
        &self.0
    }

    /// Takes an alias, or an id as any provider spells it.
    pub fn find(&self, id: &str) -> Option<&Model> {
        let named = |id: &str| {
            self.0.iter().find(|model| model.id == id || model.aliases.iter().any(|alias| alias == id))
        };
        named(id).or_else(|| named(without_options(id))).or_else(|| {
            // The user's entries come first, and one of those may price only one provider's spelling.
            let release = release_of(id)?;
            self.0
                .iter()
                .filter(|model| model.release.as_ref() == Some(&release))
                .min_by_key(|model| model.id.len())
        })
    }

    pub fn color(&self, id: &str) -> &str {
        self.find(id).map_or(UNKNOWN_COLOR, |model| &model.color)
    }

    /// The context size of a session that has used this much, or 0 if that is not known. `reported` is what
    /// the session's program has said, or 0.
    pub fn context_size(&self, id: &str, reported: u64, used: u64) -> u64 {
        let size = match self.find(id) {
            Some(model) if model.has_own_context || reported == 0 => model.context,
            _ => reported,
        };
        if size > 0 && used > size { size.max(LARGE_CONTEXT) } else { size }
    }
}

impl Entry {
    fn over(self, base: Self) -> Self {
        Self {
            name: self.name.or(base.name),
            aliases: self.aliases.or(base.aliases),
            programs: self.programs.or(base.programs),
            color: self.color.or(base.color),
            context: self.context.or(base.context),
            input: self.input.or(base.input),
            output: self.output.or(base.output),
            cache_read: self.cache_read.or(base.cache_read),
            cache_write_5m: self.cache_write_5m.or(base.cache_write_5m),
            cache_write_1h: self.cache_write_1h.or(base.cache_write_1h),
            fast_factor: self.fast_factor.or(base.fast_factor),
            long_factor: self.long_factor.or(base.long_factor),
            long_above: self.long_above.or(base.long_above),
        }
    }
}

/// `opus[1m]` is `opus`.
fn without_options(id: &str) -> &str {
    id.split(['[', '@', ':']).next().unwrap_or(id)
}

fn is_same_model(one: &str, other: &str) -> bool {
    release_of(one).is_some_and(|release| release_of(other) == Some(release))
}

/// The words of a Claude model's family, and the numbers of its version.
type Release = (Vec<String>, Vec<u32>);

/// The release that an id names, in whichever order and with whichever marks a provider
/// writes them: `us.anthropic.claude-opus-4-5-20251101-v1:0` and `anthropic/claude-4.5-opus` are both Opus 4.5.
fn release_of(id: &str) -> Option<Release> {
    let id = id.to_lowercase();
    let (_, name) = id.rsplit_once("claude")?;
    let (mut family, mut version) = (Vec::new(), Vec::new());
    for word in without_options(name).split(['-', '.', '_', ' ']) {
        match word.parse() {
            _ if matches!(word, "" | "0" | "latest" | "thinking" | "v1" | "v2") => {}
            Ok(_) if word.len() == "20251101".len() => {}
            Ok(number) => version.push(number),
            Err(_) => family.push(word.to_owned()),
        }
    }
    Some((family, version))
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Price(f64);

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |text| {
            let price = text.parse().ok().filter(|price| (0.0..1e9).contains(price));
            price.map(Self).ok_or(format!("\"{text}\" is not a price: write a number such as 3 or 0.25"))
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Color(String);

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |text| {
            crate::color(text)
                .map(Self)
                .ok_or(format!("\"{text}\" is not a colour: write one such as \"#3584e4\" or blue"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_id_is_found_and_no_other_model_is_guessed() {
        let models = Models::default();
        for id in [
            "claude-sonnet-4-5",
            "claude-sonnet-4-5-20250929",
            "claude-sonnet-4-5[1m]",
            "claude-sonnet-4-5@20250929",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "anthropic/claude-sonnet-4.5",
            "anthropic/claude-4.5-sonnet-20250929:beta",
            "anthropic--claude-4.5-sonnet",
            "Claude-Sonnet-4.5-thinking",
        ] {
            assert_eq!(models.find(id).unwrap().name, "Sonnet 4.5", "{id}");
        }
        assert_eq!(models.find("opus").unwrap().id, "claude-opus-5-6");
        assert_eq!(
            ["claude-sonnet-4-99", "claude-sonnet-4.5-mini", "gpt-99", ""].map(|id| models.find(id)),
            [None; 4]
        );
    }

    #[test]
    fn the_dearer_rate_begins_one_token_past_the_threshold() {
        let models = Models::default();
        let cost = |input| {
            let tokens = Tokens { input, ..Tokens::default() };
            models.find("haiku").unwrap().cost(tokens, tokens.band(), Terms::empty())
        };
        assert!((cost(100_000) - 0.01).abs() < 1e-12 && (cost(100_001) - 0.0500005).abs() < 1e-12);
    }
}
