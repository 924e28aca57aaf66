//! A progress bar for a call that waits for an index. It is drawn on standard error, if that is a terminal.

use std::io::{self, IsTerminal};
use std::pin::pin;
use std::time::Duration;

use bullpen_dbus::{Client, Index};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(80);
const TEMPLATE: &str = "Reading transcripts {wide_bar} {decimal_bytes} of {decimal_total_bytes}";

pub async fn while_indexing<T>(client: &Client, index: Index, call: impl Future<Output = T>) -> T {
    if !io::stderr().is_terminal() {
        return call.await;
    }
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let mut call = pin!(call);
    loop {
        if let Ok(outcome) = tokio::time::timeout(REDRAW, &mut call).await {
            return outcome;
        }
        // The text index starts when the other has finished.
        for index in [index, Index::Usage] {
            let progress = client.progress(index).await.unwrap_or_default();
            if progress.total_bytes > 0 {
                bar.set_length(progress.total_bytes);
                bar.set_position(progress.done_bytes);
                break;
            }
        }
    }
}

/// For work that tells nothing of how far it is. Only a terminal shows it.
pub async fn spin<T>(what: &'static str, work: impl Future<Output = T>) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(what);
    spinner.enable_steady_tick(std::time::Duration::from_millis(120));
    let outcome = work.await;
    spinner.finish_and_clear();
    outcome
}
