//! Measures Bullpen beside its peers, in one run: `cargo bench [PART…]`.
//! It reports each target and fails on none, since a time depends on the machine.

mod attention;
mod chat;
mod desk;
mod history;
mod hive;
mod hooks;
mod library;
mod measure;
mod office;
mod programs;
mod review;
mod service;
mod status_line;
mod table;
mod terminals;
mod top;

fn main() {
    if std::env::var_os(chat::STAMPING).is_some() {
        return chat::run_stamped_claude();
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 15] = [
        ("history", history::beside_ccusage),
        ("scale", history::scale),
        ("programs", programs::all),
        ("attention", attention::all),
        ("hooks", hooks::all),
        ("chat", chat::all),
        ("terminals", terminals::all),
        ("review", review::all),
        ("hive", hive::all),
        ("library", library::all),
        ("service", service::all),
        ("statusline", status_line::all),
        ("top", top::all),
        ("desk", desk::all),
        ("office", office::all),
    ];
    table::print_head();
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            table::print_part(name);
            part();
        }
    }
}
