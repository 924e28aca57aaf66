//! An elicitation: an MCP server asks the user to fill in a form, to confirm something, or to open a page.

use crate::prompt::Answer;
use bullpen_dbus::{Choice, Question};
use serde_json::{Map, Value, json};

use crate::json::Object;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Form {
    /// The server's message, and the address of its page.
    pub text: String,
    fields: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Field {
    name: String,
    schema: Value,
    is_required: bool,
}

impl Form {
    /// Each program spells the key of the schema in its own way.
    pub fn read(request: &Object<'_>, schema_key: &str) -> Self {
        let schema = request.object(schema_key);
        let required = schema.strings("required");
        let properties: Map<String, Value> = schema.get("properties").unwrap_or_default();
        let field = |(name, schema)| Field { is_required: required.contains(&name), name, schema };
        let text = format!("{}\n{}", request.string("message"), request.string("url"));
        Self { text: text.trim().to_owned(), fields: properties.into_iter().map(field).collect() }
    }

    pub fn questions(&self) -> Vec<Question> {
        self.fields.iter().map(Field::question).collect()
    }

    /// Takes one answer for each field. Those at the end may be left out if they are optional.
    pub fn content(&self, answers: &[String]) -> Result<Map<String, Value>, String> {
        match self.fields.len() {
            0 => return Err("it has no fields: allow or deny it".to_owned()),
            count if answers.len() > count => {
                return Err(format!("give one answer for each field, and it has {count}"));
            }
            _ => {}
        }
        let mut content = Map::new();
        for (place, field) in self.fields.iter().enumerate() {
            match answers.get(place).map_or("", |answer| answer.trim()) {
                "" if field.is_required => return Err(format!("{} needs an answer", field.title())),
                "" => {}
                answer => drop(content.insert(field.name.clone(), field.value(answer)?)),
            }
        }
        Ok(content)
    }

    pub fn response(&self, answer: &Answer) -> Value {
        match answer {
            Answer::Deny(_) => json!({"action": "decline"}),
            Answer::Allow | Answer::Always => json!({"action": "accept", "content": {}}),
            Answer::Choices(answers) => {
                json!({"action": "accept", "content": self.content(answers).unwrap_or_default()})
            }
        }
    }
}

impl Field {
    fn title(&self) -> &str {
        self.schema["title"].as_str().unwrap_or(&self.name)
    }

    fn kind(&self) -> &str {
        self.schema["type"].as_str().unwrap_or_default()
    }

    fn question(&self) -> Question {
        let about = self.schema["description"].as_str().map(|about| format!(": {about}")).unwrap_or_default();
        Question {
            header: self.name.clone(),
            text: format!("{}{about}", self.title()),
            multiple: self.kind() == "array",
            optional: !self.is_required,
            options: self
                .options()
                .into_iter()
                .map(|(label, _)| Choice { label, description: String::new() })
                .collect(),
        }
    }

    /// Each label with its value. There are none if any value of the type will do.
    fn options(&self) -> Vec<(String, Value)> {
        if self.kind() == "boolean" {
            return vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())];
        }
        let schema = if self.kind() == "array" { &self.schema["items"] } else { &self.schema };
        let list = |key: &str| schema[key].as_array().into_iter().flatten();
        let bare = list("enum").enumerate().map(|(place, value)| (&schema["enumNames"][place], value));
        let titled = list("oneOf").chain(list("anyOf")).map(|option| (&option["title"], &option["const"]));
        let labelled = |(title, value): (&Value, &Value)| {
            (
                title.as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned),
                value.clone(),
            )
        };
        bare.chain(titled).map(labelled).collect()
    }

    fn value(&self, answer: &str) -> Result<Value, String> {
        let options = self.options();
        let refusal = |wanted: &str| format!("{} has to be {wanted}", self.title());
        let chosen = |answer: &str| {
            let answer = answer.trim();
            let is_it = |(label, value): &&(String, Value)| {
                label.eq_ignore_ascii_case(answer)
                    || value == answer
                    || answer.parse().is_ok_and(|typed: Value| typed == *value)
            };
            let labels = || bullpen_core::choices(options.iter().map(|(label, _)| label.clone()));
            options
                .iter()
                .find(is_it)
                .map(|(_, value)| value.clone())
                .ok_or_else(|| refusal(&format!("one of {}", labels())))
        };
        let value = match self.kind() {
            "array" => return answer.split(',').map(chosen).collect(),
            _ if !options.is_empty() => return chosen(answer),
            "integer" => answer.parse::<i64>().map_err(|_| refusal("a whole number"))?.into(),
            "number" => Value::Number(answer.parse().map_err(|_| refusal("a number"))?),
            _ => return Ok(answer.into()),
        };
        let (least, most) = (&self.schema["minimum"], &self.schema["maximum"]);
        match Value::as_f64(&value) {
            number if least.is_number() && number < least.as_f64() => {
                Err(refusal(&format!("{least} or more")))
            }
            number if most.is_number() && number > most.as_f64() => Err(refusal(&format!("{most} or less"))),
            _ => Ok(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_answer_gets_the_type_of_its_field_or_is_refused() {
        let properties = json!({
            "stage": {"type": "string", "oneOf": [{"const": "prod", "title": "Production"}]},
            "count": {"type": "integer", "minimum": 1},
            "dry": {"type": "boolean"},
            "zones": {"type": "array", "items": {"enum": ["eu", "us"]}},
            "note": {"type": "string"},
        });
        let request =
            json!({"requested_schema": {"properties": properties, "required": ["stage"]}}).to_string();
        let form = Form::read(&Object::parse(&request).unwrap(), "requested_schema");
        let content =
            |answers: &[&str]| form.content(&Vec::from_iter(answers.iter().map(|one| one.to_string())));
        assert_eq!(
            Value::from(content(&["production", "3", "no", "us, eu", "7"]).unwrap()),
            json!({"stage": "prod", "count": 3, "dry": false, "zones": ["us", "eu"], "note": "7"})
        );
        assert_eq!(
            Value::from(content(&["prod", "", "true"]).unwrap()),
            json!({"stage": "prod", "dry": true})
        );
        for wrong in
            [&[""][..], &["test"], &["prod", "0"], &["prod", "1.5"], &["prod", "", "", "asia"], &["prod"; 6]]
        {
            assert!(content(wrong).is_err(), "{wrong:?}");
        }
    }
}
