//! Makes the client's methods, and the table of what agents may call, from `interfaces/*.xml`.
//!
//! A method there has these annotations:
//!
//! - `org.bullpen.Proxy`: the name of the client's method, and then the record for each dictionary that it returns.
//! - `org.bullpen.ForAgents`: a process inside a session may call it.
//! - `org.bullpen.Repeatable`: it may take long and is safe to repeat, so the client repeats it after a time-out.

use std::error::Error;
use std::fmt::Write;
use std::{env, fs};

use roxmltree::{Document, Node, ParsingOptions};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=interfaces");
    let mut files = Vec::new();
    for entry in fs::read_dir("interfaces")? {
        files.push(entry?.path());
    }
    files.sort();

    let (mut proxies, mut for_agents) = (String::new(), String::new());
    for file in files {
        let xml = fs::read_to_string(file)?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&xml, options)?;
        for method in document.descendants().filter(|node| node.has_tag_name("method")) {
            let interface = name_of(method.parent().ok_or("a method stands in an interface")?);
            proxies += &proxy(interface, method).map_err(|error| format!("{}: {error}", name_of(method)))?;
            if annotation(method, "org.bullpen.ForAgents").is_some() {
                writeln!(for_agents, "({interface:?}, {:?}),", name_of(method))?;
            }
        }
    }
    let folder = env::var("OUT_DIR")?;
    fs::write(format!("{folder}/proxies.rs"), format!("impl Client {{\n{proxies}}}\n"))?;
    fs::write(format!("{folder}/for_agents.rs"), format!("&[\n{for_agents}]\n"))?;
    Ok(())
}

fn proxy(interface: &str, method: Node<'_, '_>) -> Result<String> {
    let mut words = annotation(method, "org.bullpen.Proxy").ok_or("it lacks org.bullpen.Proxy")?.split(' ');
    let name = words.next().unwrap_or_default();
    let (mut parameters, mut arguments) = (String::new(), String::new());
    let (mut replies, mut wire_types, mut types, mut values) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for argument in method.children().filter(|node| node.has_tag_name("arg")) {
        let name = name_of(argument);
        let signature = argument.attribute("type").unwrap_or_default();
        if argument.attribute("direction") == Some("in") {
            write!(parameters, ", {name}: {}", parameter_type(signature)?)?;
            write!(arguments, "{name},")?;
            continue;
        }
        let wire_type = reply_type(signature)?;
        let record = if signature.ends_with("{sv}") { words.next() } else { None };
        replies.push(name);
        wire_types.push(wire_type);
        types.push(wire_type.replace("Dict", record.unwrap_or("Dict")));
        values.push(match (record, signature) {
            (None, _) => name.to_owned(),
            (Some(_), "a{sv}") => format!("self::record({name})"),
            (Some(_), _) => format!("self::records({name})"),
        });
    }
    let call = if annotation(method, "org.bullpen.Repeatable").is_some() { "call_patiently" } else { "call" };
    let member = name_of(method);
    Ok(format!(
        "/// `{interface}.{member}`.
        #[allow(unused_parens, clippy::double_parens, clippy::let_unit_value)]
        pub async fn {name}(&self{parameters}) -> Result<({})> {{
            let ({}): ({}) = self.{call}({interface:?}, {member:?}, &({arguments})).await?;
            Ok(({}))
        }}\n",
        types.join(", "),
        replies.join(", "),
        wire_types.join(", "),
        values.join(", "),
    ))
}

fn parameter_type(signature: &str) -> Result<&'static str> {
    match signature {
        "s" => Ok("&str"),
        "as" => Ok("&[impl AsRef<str> + Serialize + Type]"),
        "ay" => Ok("&[u8]"),
        "a{sv}" => Ok("Options"),
        _ => reply_type(signature),
    }
}

fn reply_type(signature: &str) -> Result<&'static str> {
    Ok(match signature {
        "b" => "bool",
        "u" => "u32",
        "t" => "u64",
        "d" => "f64",
        "s" => "String",
        "as" => "Vec<String>",
        "a{sv}" => "Dict",
        "aa{sv}" => "Vec<Dict>",
        _ => return Err(format!("build.rs has no Rust type for {signature}").into()),
    })
}

fn name_of<'a>(node: Node<'a, '_>) -> &'a str {
    node.attribute("name").unwrap_or_default()
}

fn annotation<'a>(method: Node<'a, '_>, name: &str) -> Option<&'a str> {
    method
        .children()
        .find(|node| node.has_tag_name("annotation") && name_of(*node) == name)?
        .attribute("value")
}
