//! stream-json: how a Claude Code with no terminal is driven, one JSON object to a line each way.
//!
//! One malformed line of input ends the process, so every line is made here.

mod input;
mod output;

use bullpen_agent::driver::{Control, Event, Handling, Image, Protocol};
use bullpen_agent::prompt::{Answer, Prompt};

pub use self::output::read;

pub(crate) struct StreamJson {
    pub cwd: String,
}

impl Protocol for StreamJson {
    fn read(&mut self, line: &[u8]) -> Vec<Event> {
        read(line, &self.cwd)
    }

    fn message(&mut self, id: &str, text: &str, images: &[Image]) -> Result<Vec<u8>, String> {
        Ok(input::message(id, text, images))
    }

    fn control(&mut self, id: &str, control: Control<'_>) -> Handling {
        input::control(id, control)
    }

    fn answer(&mut self, request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8> {
        input::answer(request, prompt, answer)
    }

    fn pass(&mut self, request: &str) -> Vec<u8> {
        input::pass(request)
    }

    fn refusal(&mut self, request: &str, kind: &str) -> Vec<u8> {
        input::refusal(request, kind)
    }
}
