//! Ten thousand messages among eight clients, while things go wrong around them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bullpen_tests::{Mcp, World, eventually};
use serde_json::json;

pub const MESSAGES: usize = 10_000;

/// A client, with the address of each of the others as it writes them.
pub struct Talker {
    pub client: Mcp,
    pub addresses: Vec<String>,
    /// Over HTTP it has to bring its own keys and cursors.
    pub is_careful: bool,
}

/// Each sends to the others in turn, and checks that each other's numbers arrive as 0, 1, 2 and so on.
/// `trouble` is called `troubles` times along the way.
pub fn talk(talkers: Vec<Talker>, troubles: usize, mut trouble: impl FnMut(usize)) {
    let (count, sent, allowed) = (talkers.len(), &AtomicUsize::new(0), &AtomicUsize::new(0));
    let (rounds, stretch) = (MESSAGES.div_ceil(count * (count - 1)), MESSAGES / (troubles + 2));
    let run = move |me: usize, Talker { mut client, addresses, is_careful }| {
        let (mut next, mut cursor) = (HashMap::<String, usize>::new(), json!(0));
        let mut read = |client: &mut Mcp, wait: u8| {
            let mut mail = client
                .ok("inbox", json!({"wait": wait, "limit": 1000, "after": is_careful.then_some(&cursor)}));
            cursor = mail["cursor"].take();
            for message in mail["messages"].as_array().unwrap() {
                let expected = next.entry(message["from"].as_str().unwrap().to_owned()).or_default();
                assert_eq!(message["content"], expected.to_string(), "{message} came to {me}");
                *expected += 1;
            }
            next.values().sum::<usize>()
        };
        for round in 0..rounds {
            // The talk does not run ahead of the troubles.
            eventually("the next trouble", || {
                if sent.load(Relaxed) <= allowed.load(Relaxed) { Ok(()) } else { Err(String::new()) }
            });
            for to in addresses.iter().enumerate().filter(|(other, _)| *other != me).map(|(_, to)| to) {
                let key = is_careful.then(|| format!("{to} {round}"));
                client.ok("dm", json!({"to": to, "content": round.to_string(), "key": key}));
                sent.fetch_add(1, Relaxed);
            }
            read(&mut client, 0);
        }
        let mut heard = 0;
        while heard < rounds * (count - 1) {
            heard = eventually("more mail", || {
                Some(read(&mut client, 1))
                    .filter(|now| *now > heard || *now == rounds * (count - 1))
                    .ok_or(heard.to_string())
            });
        }
        assert_eq!(read(&mut client, 1), rounds * (count - 1));
    };
    std::thread::scope(|scope| {
        talkers.into_iter().enumerate().for_each(|(me, talker)| drop(scope.spawn(move || run(me, talker))));
        for number in 0..troubles {
            allowed.store((number + 2) * stretch, Relaxed);
            eventually("more talk", || {
                if sent.load(Relaxed) >= (number + 1) * stretch { Ok(()) } else { Err(format!("{sent:?}")) }
            });
            trouble(number);
        }
        allowed.store(usize::MAX, Relaxed);
    });
}

#[test]
fn through_twenty_kills_no_message_is_lost_doubled_or_reordered() {
    let world = World::default();
    world.daemon_pid();
    let addresses = Vec::from_iter((0..8).map(|number| format!("client-{number}")));
    let talker = |(number, name): (usize, &String)| {
        let is_careful = number % 2 == 1;
        let client = if is_careful { Mcp::socket(&world).started(name) } else { Mcp::named(&world, name) };
        Talker { client, addresses: addresses.clone(), is_careful }
    };
    talk(addresses.iter().enumerate().map(talker).collect(), 20, |_| {
        world.kill_daemon();
        world.daemon_pid();
    });
}
